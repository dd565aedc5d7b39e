use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(orders().select("amount"));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().select("amount"))).len(), 2);
}
