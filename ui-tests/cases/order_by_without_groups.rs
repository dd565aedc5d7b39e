use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().order_by(|o| desc(o.amount)).map(|o| o.id)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().sort_by(|o| desc(o.amount)).map(|o| o.id))), [2, 1]);
}
