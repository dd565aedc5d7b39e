use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(
        orders().group_by(|o| o.customer_id).agg(|_, o| (o.region, sum(o.amount))).map(|r| r.1)
    ));
}

#[test]
fn fixed() {
    let totals = pipeline!(
        orders().group_by(|o| o.customer_id).agg(|_, o| (first(o.region), sum(o.amount)))
    );
    assert_eq!(rows(totals), [("north".to_owned(), 30.0)]);
}
