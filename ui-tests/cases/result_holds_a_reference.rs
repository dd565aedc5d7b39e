use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(|o| (o.region, "seen"))));
}

#[test]
fn fixed() {
    let marked = rows(pipeline!(orders().map(|o| (o.region, "seen".to_owned()))));
    assert_eq!(marked[0], ("north".to_owned(), "seen".to_owned()));
}
