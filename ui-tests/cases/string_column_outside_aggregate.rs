use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().group_by("customer_id").agg("region", "sum(amount)")));
}

#[test]
fn fixed() {
    let totals = pipeline!(orders().group_by("customer_id").agg("first(region)", "sum(amount)"));
    assert_eq!(rows(totals)[0].first_region, "north");
}
