use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().agg(|o| max(sum(o.amount)))));
}

#[test]
fn fixed() {
    let totals = pipeline!(orders().group_by(|o| o.region).agg(|_, o| sum(o.amount)));
    assert_eq!(rows(pipeline!(totals.agg(|total| max(total)))), [Some(20.0)]);
}
