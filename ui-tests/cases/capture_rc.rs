use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let rate = std::rc::Rc::new(2.0);
    rows(pipeline!(orders().map(|o| o.amount * *rate)));
}

#[test]
fn fixed() {
    let rate = std::sync::Arc::new(2.0);
    assert_eq!(rows(pipeline!(orders().map(|o| o.amount * *rate))), [20.0, 40.0]);
}
