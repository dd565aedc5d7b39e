//! How rows are cut into partitions, and the operators that see them.

use sparkrs::prelude::*;

use crate::support::{local_session, session};

#[test]
fn slices_are_cut_as_spark_cuts_them() {
    let spark = session();
    let slices =
        |count, partitions| spark.parallelize(1..=count, partitions).glom().collect().unwrap();
    assert_eq!(slices(10, 4), [vec![1, 2], vec![3, 4, 5], vec![6, 7], vec![8, 9, 10]]);
    assert_eq!(slices(2, 4), [vec![], vec![1], vec![], vec![2]]);
    let five = spark.parallelize(1..=10, 5);
    assert_eq!(
        five.coalesce(2).glom().collect().unwrap(),
        [Vec::from_iter(1..=4), Vec::from_iter(5..=10)]
    );
    assert_eq!(five.coalesce(9).num_partitions(), 5);
    assert_eq!(five.coalesce(2).union(&five.coalesce(3)).num_partitions(), 5);
}

#[test]
fn no_partitions_is_an_error_that_names_the_operator() {
    let spark = session();
    for (dataset, name) in [
        (spark.parallelize([1], 0), "parallelize"),
        (spark.parallelize([1], 1).coalesce(0), "coalesce"),
    ] {
        let error = dataset.count().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().starts_with(&format!("{name} at {}", file!())), "{error}");
    }
}

#[test]
fn take_reads_only_the_partitions_that_it_needs() {
    let spark = session();
    let numbers = spark.parallelize(0..1000, 100);
    assert_eq!(numbers.take(7).unwrap(), Vec::from_iter(0..7));
    assert_eq!(spark.last_job().rows_read, 10);
    assert_eq!(numbers.take(25).unwrap(), Vec::from_iter(0..25));
    assert_eq!(spark.last_job().rows_read, 50);
    assert_eq!(numbers.take(5000).unwrap().len(), 1000);
    assert_eq!(numbers.take(0).unwrap(), [0; 0]);
}

#[test]
fn a_partition_closure_may_hold_what_is_not_send_and_borrow_its_captures() {
    let (spark, names) = (session(), vec!["even".to_owned(), "odd".to_owned()]);
    let labelled = pipeline!(spark.parallelize(0..10_000_usize, 3).map_partitions_with_index(
        |index, rows| {
            let seen = std::rc::Rc::new(std::cell::Cell::new(0));
            rows.map(move |n| (index, seen.replace(seen.get() + 1), names[n % 2].clone()))
        }
    ));
    let rows = labelled.collect().unwrap();
    assert_eq!(
        (&rows[3332], &rows[3333]),
        (&(0, 3332, "even".to_owned()), &(1, 0, "odd".to_owned()))
    );
}

#[test]
fn stacked_partition_closures_stream() {
    let endless = session().range(0..i64::MAX);
    let shifted =
        pipeline!(endless.map_partitions(|rows| rows.skip(1)).map_partitions(|rows| rows.skip(2)));
    assert_eq!(shifted.take(2).unwrap(), [3, 4]);
}

#[test]
fn a_failure_upstream_is_never_taken_for_the_end_of_a_partition() {
    let spark = session();
    let cells = spark.parallelize(["1", "x"], 1);
    let error = pipeline!(cells.try_map(|cell| cell.parse::<i32>()).foreach_partition(|rows| {
        assert!(rows.count() > 9, "the rows seemed complete");
    }))
    .unwrap_err();
    assert!(error.to_string().contains("invalid digit found in string\n  in `try_map`"), "{error}");
}

#[test]
fn reduce_and_fold_keep_the_order_of_the_rows() {
    let letters = session().parallelize(["a", "b", "c", "d"], 7);
    assert_eq!(pipeline!(letters.reduce(|a, b| a + &b)).unwrap().unwrap(), "abcd");
    let folded = pipeline!(letters.coalesce(2).fold(
        vec![0],
        |mut sizes, letter| {
            sizes.push(letter.len());
            sizes
        },
        |a, b| [a, b].concat()
    ));
    assert_eq!(folded.unwrap(), [0, 0, 1, 0, 1, 1, 1]);
    assert_eq!(
        pipeline!(letters.filter(|letter| letter.is_empty()).reduce(|a, _| a)).unwrap(),
        None
    );
}

#[test]
fn iter_streams_in_order_and_ends_with_the_first_error() {
    let spark = Session::builder().master("local[2]").max_result_size("1KiB").create().unwrap();
    let numbers = spark.parallelize(0..50_000, 9);
    assert!(numbers.iter().unwrap().map(Result::unwrap).eq(0..50_000));
    let failing = pipeline!(numbers.map(|n| n / (n - 49_999)));
    let (good, bad): (Vec<_>, Vec<_>) = failing.iter().unwrap().partition(Result::is_ok);
    assert_eq!((good.len(), bad.len()), (44_444, 1));
}

#[test]
fn rows_are_numbered_without_running_a_closure_twice() {
    let spark = session();
    let calls = spark.long_accumulator("calls");
    let odd = pipeline!(spark.parallelize(0..20_000, 5).filter(|n| {
        calls.add(1);
        n % 2 == 1
    }));
    let numbered = odd.zip_with_index().collect().unwrap();
    assert!(numbered.into_iter().eq((1..20_000).step_by(2).zip(0..)));
    assert_eq!(calls.value(), 20_000);
}

#[test]
fn a_hundred_thousand_partitions_work() {
    let numbers = local_session().parallelize(0..1000_i64, 100_000);
    assert_eq!(pipeline!(numbers.map(|n| n + 1).collect()).unwrap(), Vec::from_iter(1..=1000));
}
