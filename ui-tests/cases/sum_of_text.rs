use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().group_by(|o| o.customer_id).agg(|_, o| sum(o.region))));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(
            orders().group_by(|o| o.customer_id).agg(|_, o| count_if(o.region == "north"))
        )),
        [1]
    );
}
