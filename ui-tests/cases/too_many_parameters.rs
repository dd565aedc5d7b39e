use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(|index, o| o.id).filter(|id| *id > 1)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| o.id).filter(|id| *id > 1))), [2]);
}
