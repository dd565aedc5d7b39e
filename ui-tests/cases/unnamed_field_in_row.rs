use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(|o| row! { o.id })));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| row! { id: o.id })))[0].id, 1);
}
