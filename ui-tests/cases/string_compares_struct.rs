use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().zip_with_index().filter("_1 = 2")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().zip_with_index().filter("_1.id = 2"))).len(), 1);
}
