//! Moving rows among partitions.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use sparkrs::prelude::*;

use crate::support::session;

fn partitions_of<T: Encoder>(rows: &Dataset<T>) -> Vec<Vec<T>> {
    pipeline!(rows.map_partitions(|rows| [rows.collect::<Vec<_>>()]).collect()).unwrap()
}

#[test]
fn the_tutorial_counts_in_two_stages_of_4_and_8_tasks() {
    let spark = session();
    let spread =
        pipeline!(spark.parallelize(1..=20, 4).map(|x| x * 2).filter(|x| *x > 10).repartition(8));
    assert_eq!((spread.count().unwrap(), spread.num_partitions()), (15, 8));
    assert_eq!((spark.last_job().stages, spark.last_job().tasks), (2, 12));
}

#[test]
fn rows_are_dealt_evenly() {
    for (sources, targets) in [(1, 7), (10, 3), (100, 10), (3, 1)] {
        let partitions =
            partitions_of(&session().parallelize(0..100, sources).repartition(targets));
        assert_eq!(partitions.len(), targets);
        assert!(
            partitions.iter().all(|rows| rows.len().abs_diff(100 / targets) <= 3),
            "{partitions:?}"
        );
        let mut all = partitions.concat();
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..100));
    }
}

#[test]
fn a_retried_task_places_its_rows_as_before() {
    static FAILED: AtomicBool = AtomicBool::new(false);
    let spark = Session::builder().master("local[2,2]").create().unwrap();
    let flaky = pipeline!(spark.range(0..20_000).map(|n| {
        assert!(n != 19_000 || FAILED.swap(true, Ordering::Relaxed));
        n
    }));
    let retried = partitions_of(&flaky.coalesce_with_shuffle(5));
    assert!(FAILED.load(Ordering::Relaxed));
    assert!(retried == partitions_of(&spark.range(0..20_000).repartition(5)));
}

#[test]
fn a_later_filter_does_not_change_where_rows_are_dealt() {
    let spark = session();
    let mut expected = partitions_of(&spark.range(0..50).repartition(3));
    expected.iter_mut().for_each(|rows| rows.retain(|&n| n > 9));
    assert_eq!(
        partitions_of(&pipeline!(spark.range(0..50).repartition(3).filter(|n| *n > 9))),
        expected
    );
}

#[test]
fn equal_keys_share_a_partition() {
    let placed = pipeline!(
        session().parallelize(0..500, 6).repartition_by(4, |n| (n % 7 > 0).then_some(n % 7))
    );
    let (partitions, mut homes) = (partitions_of(&placed), HashMap::new());
    for (partition, rows) in partitions.iter().enumerate() {
        rows.iter().for_each(|n| assert_eq!(*homes.entry(n % 7).or_insert(partition), partition));
    }
    assert_eq!(partitions.concat().len(), 500);
}

#[test]
fn a_closure_chooses_the_partition() {
    let placed = pipeline!(session().range(0..7).partition_with(3, |n| (n % 2 * 2) as usize));
    assert_eq!(partitions_of(&placed), [vec![0, 2, 4, 6], vec![], vec![1, 3, 5]]);
}

#[test]
fn a_partition_that_does_not_exist_is_an_error_at_its_line() {
    let placed = pipeline!(session().range(0..4).partition_with(3, |n| *n as usize));
    let message = placed.count().unwrap_err().to_string();
    assert!(message.contains("partition 3") && message.contains("repartition.rs"), "{message}");
}

#[test]
fn an_impossible_number_of_partitions_is_an_error() {
    for partitions in [0, usize::MAX] {
        let error = session().range(0..4).repartition(partitions).count().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}
