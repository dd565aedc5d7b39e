use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let loaded: Result<_> = Ok(orders());
    rows(pipeline!(loaded.window(|o| (o.id, row_number()))));
}

#[test]
fn fixed() {
    let numbered = pipeline!(orders().group_by(|_| ()).window(|o| (o.id, row_number())));
    assert_eq!(rows(numbered), [(1, 1), (2, 2)]);
}
