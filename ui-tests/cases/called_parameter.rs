use ui_tests::*;

#[cfg(not(test))]
fn main() {
    fn kept(keep: impl Fn(&Order) -> bool) -> Dataset<Order> {
        pipeline!(orders().filter(|o| keep(o)))
    }
}

#[test]
fn fixed() {
    fn kept(keep: &Func<Order, bool>) -> Dataset<Order> {
        pipeline!(orders().filter(keep))
    }
    assert_eq!(rows(kept(&func!(|o: &Order| o.id > 1))).len(), 1);
}
