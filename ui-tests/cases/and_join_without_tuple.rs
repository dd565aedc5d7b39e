use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().and_join(&customers(), |o| o.customer_id, |c| c.id).map(|r| r.1)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().join(&customers(), |o| o.customer_id, |c| c.id))).len(), 2);
}
