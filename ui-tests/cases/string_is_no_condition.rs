use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("amount")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter("amount > 0"))).len(), 2);
}
