use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("amount > '15'")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter("amount > 15"))).len(), 1);
}
