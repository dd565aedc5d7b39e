use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("id LIKE '1%'")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter(|o| o.id.to_string().starts_with('1')))).len(), 1);
}
