//! Lineage: what later jobs reuse, caches, checkpoints, and very deep plans.

use std::collections::BTreeMap;

use sparkrs::prelude::*;

use crate::support::{orders, session};

/// `count` numbers that add one to the accumulator each time they are computed.
fn counted(spark: &Session, count: i64, partitions: usize) -> (Dataset<i64>, LongAccumulator) {
    let calls = spark.long_accumulator("calls");
    let numbers = pipeline!(spark.parallelize(0..count, partitions).map(|n| {
        calls.add(1);
        n
    }));
    (numbers, calls)
}

#[test]
fn a_shuffle_is_reused_if_it_holds_the_fields_that_a_job_needs() {
    let spark = session();
    let spread = spark.parallelize(orders(100), 2).repartition(3);
    let stages = |outcome: sparkrs::Result<usize>| (outcome.unwrap(), spark.last_job().stages);
    let amounts = pipeline!(spread.map(|o| o.amount));
    assert_eq!(stages(amounts.collect().map(|rows| rows.len())), (100, 2));
    assert_eq!(stages(spread.count().map(|rows| rows as usize)), (100, 1));
    assert_eq!(stages(spread.collect().map(|rows| rows.len())), (100, 2));
    assert_eq!(
        stages(pipeline!(spread.filter(|o| o.order_id < 10).collect()).map(|rows| rows.len())),
        (10, 1)
    );
}

#[test]
fn a_shuffle_that_a_filter_was_pushed_below_is_not_reused_for_all_rows() {
    let sorted = pipeline!(session().parallelize(orders(100), 2).sort_by(|o| o.amount));
    assert_eq!(pipeline!(sorted.filter(|o| o.order_id < 10).collect()).unwrap().len(), 10);
    assert_eq!(sorted.take(3).unwrap().len(), 3);
    assert_eq!(sorted.collect().unwrap().len(), 100);
}

#[test]
fn a_cache_holds_every_row_and_field_whatever_the_first_job_reads() {
    let spark = session();
    let cached = pipeline!(spark.parallelize(orders(10_000), 2).map(|o| o)).cache();
    assert_eq!(cached.take(1).unwrap(), orders(1));
    assert_eq!(pipeline!(cached.filter(|o| o.order_id < 5).map(|o| o.amount).count()).unwrap(), 5);
    assert_eq!(cached.collect().unwrap(), orders(10_000));
    assert_eq!(spark.last_job().rows_read, 0);
}

#[test]
fn persist_marks_clones_and_earlier_children_and_unpersist_undoes_it() {
    let (numbers, calls) = counted(&session(), 100, 4);
    let child = pipeline!(numbers.map(|n| n + 1));
    numbers.clone().persist(StorageLevel::DiskOnly);
    assert_eq!(numbers.storage_level().to_string(), "StorageLevel(disk, 1 replicas)");
    assert_eq!(
        (child.collect().unwrap()[99], numbers.count().unwrap(), calls.value()),
        (100, 100, 100)
    );
    numbers.unpersist();
    assert_eq!((child.count().unwrap(), calls.value()), (100, 200));
}

#[test]
fn what_does_not_fit_is_computed_again_or_read_from_disk() {
    for (level, recomputes) in
        [(StorageLevel::MemoryOnly, true), (StorageLevel::MemoryAndDisk, false)]
    {
        let spark = Session::builder().master("local[1]").memory_limit("512KiB").create().unwrap();
        let (numbers, calls) = counted(&spark, 100_000, 10);
        numbers.persist(level).count().unwrap();
        assert_eq!(spark.last_job().spilled_bytes > 0, !recomputes);
        assert_eq!(pipeline!(numbers.reduce(|a, b| a + b)).unwrap(), Some(4_999_950_000));
        assert_eq!(calls.value(), if recomputes { 170_000 } else { 100_000 });
    }
}

#[test]
fn a_shuffle_that_does_not_fit_spills_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let builder = Session::builder().memory_limit("256KiB").max_result_size("1GiB");
    let spark = builder.spill_dir(folder.path()).create().unwrap();
    let spread = spark.parallelize(orders(20_000), 4).repartition(3);
    let mut rows = spread.collect().unwrap();
    rows.sort_by_key(|o| o.order_id);
    assert_eq!(rows, orders(20_000));
    assert!(spark.last_job().spilled_bytes > 0);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn checkpoints_compute_once_and_keep_the_order() {
    let folder = tempfile::tempdir().unwrap();
    let (numbers, calls) = counted(&session(), 1000, 12);
    let (local, first, second) = (
        numbers.local_checkpoint().unwrap(),
        numbers.checkpoint(folder.path()).unwrap(),
        numbers.checkpoint(folder.path()).unwrap(),
    );
    for cut in [&local, &first, &second] {
        assert_eq!(cut.collect().unwrap(), Vec::from_iter(0..1000));
        assert!(!cut.to_debug_string().contains("map at"));
    }
    assert_eq!((local.num_partitions(), calls.value()), (12, 3000));
}

#[test]
fn a_checkpoint_gives_back_what_parquet_alone_would_refuse_or_change() -> sparkrs::Result<()> {
    #[derive(Debug, Clone, PartialEq, Encoder)]
    struct Extra {
        note: Option<String>,
    }
    #[derive(Debug, Clone, PartialEq, Encoder)]
    struct Sale {
        net: Dec,
        parts: Vec<Option<Dec>>,
        by_shop: BTreeMap<Option<i32>, Dec>,
        hash: u64,
        nothing: (),
        #[encoder(source_file)]
        file: String,
        #[encoder(flatten)]
        extra: Option<Extra>,
    }
    let sale = |hash, extra| Sale {
        net: dec!(1.50),
        parts: vec![None, Some(dec!(-0.125))],
        by_shop: BTreeMap::from([(None, dec!(2)), (Some(1), dec!(0.5))]),
        hash,
        nothing: (),
        file: "first.csv".to_owned(),
        extra,
    };
    let (spark, folder) = (session(), tempfile::tempdir()?);
    let sales = vec![sale(u64::MAX, Some(Extra { note: None })), sale(1, None)];
    let cut = spark.create_dataset(sales.clone()).checkpoint(folder.path())?;
    assert_eq!(cut.collect()?, sales);
    let large = pipeline!(cut.filter(|s| s.hash > 1 && s.net > 1).map(|s| s.net.to_string()));
    assert_eq!(large.collect()?, ["1.50"]);

    let rows = vec![None, Some(Extra { note: None }), Some(Extra { note: Some("a".to_owned()) })];
    let cut = spark.create_dataset(rows.clone()).checkpoint(folder.path())?;
    assert_eq!((cut.collect()?, cut.count()?), (rows, 3));
    assert_eq!(spark.create_dataset([dec!(0.1)]).checkpoint(folder.path())?.single()?, dec!(0.1));
    Ok(())
}

#[test]
fn a_plan_ten_thousand_operators_deep_runs_prints_and_is_dropped_on_a_small_stack() {
    let deep = || {
        let spark = session();
        let mut numbers = spark.parallelize(0..4_i64, 2);
        for round in 0..10_000 {
            numbers = match round % 100 {
                0 => numbers.repartition(2),
                1 => numbers.union(&spark.range(0..0)).coalesce(2),
                _ => pipeline!(numbers.map(|n| n + 1)),
            };
        }
        let mut narrow = spark.range(0..1);
        for _ in 0..5000 {
            narrow = pipeline!(narrow.map(|n| n + 1).map_partitions(|rows| rows));
        }
        assert_rows_eq!(numbers, [9800, 9801, 9802, 9803]);
        assert_eq!(narrow.collect().unwrap(), [5000]);
        assert_eq!(narrow.to_debug_string().lines().count(), 10_001);
        assert!(numbers.to_debug_string().lines().all(|line| line.len() < 200));
        assert!(numbers.explain_string().lines().count() > 10_000);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(deep).unwrap().join().unwrap();
}
