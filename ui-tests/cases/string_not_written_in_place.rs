use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let column = "amount";
    rows(pipeline!(orders().select(column)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().select("amount")))[0].amount, 10.0);
}
