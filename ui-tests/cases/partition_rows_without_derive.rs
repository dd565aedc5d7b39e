use ui_tests::*;

#[cfg(not(test))]
fn main() {
    struct Id(i64);
    pipeline!(orders().map_partitions(|rows| rows.map(|o| Id(o.id))).count()).unwrap();
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Id(i64);
    assert_eq!(rows(pipeline!(orders().map_partitions(|rows| rows.map(|o| Id(o.id)))))[1].0, 2);
}
