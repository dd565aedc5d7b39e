use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().group_by("customer_id").sum("region")));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().group_by("customer_id").agg("count_if(region = 'north') AS n")))[0]
            .n,
        1
    );
}
