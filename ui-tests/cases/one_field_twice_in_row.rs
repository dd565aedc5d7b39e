use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(|o| row! { id: o.id, id: o.customer_id })));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().map(|o| row! { id: o.id, customer: o.customer_id })))[0].customer,
        7
    );
}
