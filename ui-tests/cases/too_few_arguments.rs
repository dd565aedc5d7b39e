use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().repartition_by(|o| o.customer_id)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().repartition_by(4, |o| o.customer_id))).len(), 2);
}
