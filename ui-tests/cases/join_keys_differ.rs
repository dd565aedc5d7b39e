use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().join(&customers(), |o| o.customer_id, |c| c.name)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().join(&customers(), |o| o.customer_id, |c| c.id))).len(), 2);
}
