use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let count: i32 = 2;
    rows(pipeline!(orders().repartition_by(count, |o| o.id)));
}

#[test]
fn fixed() {
    let count: usize = 2;
    assert_eq!(pipeline!(orders().repartition_by(count, |o| o.id)).num_partitions(), 2);
}
