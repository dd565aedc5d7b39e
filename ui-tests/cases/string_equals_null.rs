use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("note = NULL")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter("note IS NULL"))).len(), 2);
}
