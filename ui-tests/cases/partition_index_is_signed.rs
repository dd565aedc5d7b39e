use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().partition_with(2, |o| o.id % 2)));
}

#[test]
fn fixed() {
    let placed = pipeline!(orders().partition_with(2, |o| (o.id % 2) as usize).map(|o| o.id));
    assert_eq!(rows(placed), [2, 1]);
}
