use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let mut seen = std::collections::HashSet::<i64>::new();
    rows(pipeline!(orders().filter(|o| seen.insert(o.customer_id))));
}

#[test]
fn fixed() {
    let firsts = pipeline!(orders().coalesce(1).map_partitions(|rows| {
        let mut seen = std::collections::HashSet::new();
        rows.filter(move |o| seen.insert(o.customer_id))
    }));
    assert_eq!(rows(firsts).len(), 1);
}
