use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().agg(|_, o| sum(o.amount))));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().agg(|o| sum(o.amount)))), [30.0]);
}
