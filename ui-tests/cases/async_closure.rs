use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(async |o| o.id)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| o.id))), [1, 2]);
}
