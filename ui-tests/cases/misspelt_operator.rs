use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().fliter(|o| o.amount > 15.0).map(|o| o.id)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > 15.0).map(|o| o.id))), [2]);
}
