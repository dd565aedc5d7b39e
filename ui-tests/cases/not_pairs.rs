use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().reduce_by_key(|a, b| a + b)));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().map(|o| (o.customer_id, o.id)).reduce_by_key(|a, b| a + b))),
        [(7, 3)]
    );
}
