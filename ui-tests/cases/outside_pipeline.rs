use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(orders().filter(|o| o.amount > 15.0));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > 15.0))).len(), 1);
}
