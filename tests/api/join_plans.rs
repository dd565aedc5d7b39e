//! What the optimiser does with joins, and where it must not.

use sparkrs::prelude::*;
use tempfile::TempDir;

use crate::support::{Order, cramped_session, orders, reference_session, session};

/// 8,000 orders in eight Parquet files, by id.
fn saved_orders(spark: &Session) -> (TempDir, Dataset<Order>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("orders");
    spark.parallelize(orders(8000), 8).write().parquet(&path).unwrap();
    (folder, spark.read().parquet(&path).unwrap())
}

#[test]
fn the_keys_of_the_small_side_skip_row_groups_of_the_large_one() {
    for (spark, skipped) in [(session(), 7), (reference_session(), 0)] {
        let (_folder, orders) = saved_orders(&spark);
        let wanted = spark.create_dataset([3001_i64, 3500, 3777]);
        let ids = pipeline!(orders.map(|o| (o.order_id, o.amount * 2.0)));
        assert_eq!(pipeline!(ids.join(&wanted, |o| o.0, |id| id).count()).unwrap(), 3);
        assert_eq!(spark.last_job().row_groups_skipped, skipped);
        assert_eq!(
            pipeline!(wanted.anti_join(&orders, |id| id, |o| o.order_id).count()).unwrap(),
            0
        );
        assert_eq!(spark.last_job().row_groups_skipped, skipped);
    }
}

#[test]
fn the_range_of_a_large_side_skips_row_groups_and_folders() -> sparkrs::Result<()> {
    #[derive(Clone, Encoder)]
    struct Numbered {
        id: i64,
        part: i64,
    }
    let (spark, folder) = (session(), tempfile::tempdir()?);
    let numbered = (0..400_000).map(|id| Numbered { id, part: id / 100_000 });
    let rows = spark.parallelize(numbered, 1);
    rows.write().partition_by(["part"]).parquet(folder.path().join("rows"))?;
    let rows = spark.read().parquet::<Numbered>(folder.path().join("rows"))?;

    assert_eq!(pipeline!(rows.join(&spark.range(-5..99_000), |r| r.id, |id| id).count())?, 99_000);
    assert!(spark.last_job().row_groups_skipped >= 3);
    let parts = spark.range(3..90_000);
    assert_eq!(pipeline!(rows.semi_join(&parts, |r| r.part, |part| part).count())?, 100_000);
    assert_eq!(spark.last_job().files_skipped, 3);
    assert_eq!(pipeline!(rows.left_join(&parts, |r| r.id, |id| id).count())?, 400_000);
    Ok(())
}

#[test]
fn keys_pass_earlier_joins_and_groupings() {
    let spark = session();
    let (_folder, orders) = saved_orders(&spark);
    let (wanted, regions) = (spark.range(10..13), spark.create_dataset(["north", "south", "east"]));
    let chained = pipeline!(orders.join(&regions, |o| o.region, |region| region).and_join(
        &wanted,
        |(o, _)| o.order_id,
        |id| id
    ));
    assert_eq!((chained.count().unwrap(), spark.last_job().row_groups_skipped), (3, 7));
    let counts = pipeline!(orders.group_by(|o| o.order_id).count());
    assert_eq!(pipeline!(counts.semi_join(&wanted, |count| count.0, |id| id).count()).unwrap(), 3);
    assert_eq!(spark.last_job().row_groups_skipped, 7);
    assert_eq!(counts.count().unwrap(), 8000, "a filtered shuffle was reused");
}

#[test]
fn keys_of_every_kind_let_all_matches_through() {
    let spark = session();
    let rows = pipeline!(spark.range(0..6000).map(|n| (
        n.wrapping_mul(0x09E3_779B_97F4_A7C1),
        n.to_string(),
        n as f64,
        !(n as u64)
    )));
    let some = pipeline!(rows.filter(|r| r.1.ends_with("77")));
    let all = pipeline!(rows.filter(|r| r.2 >= 0.0).union(&rows));
    assert_eq!(pipeline!(all.join(&some, |a| a.0, |b| b.0).count()).unwrap(), 120);
    assert_eq!(pipeline!(all.join(&some, |a| a.1, |b| b.1).count()).unwrap(), 120);
    assert_eq!(pipeline!(all.join(&some, |a| (a.2, a.3), |b| (b.2, b.3)).count()).unwrap(), 120);
}

#[test]
fn keys_do_not_filter_a_side_whose_unmatched_rows_count() {
    let spark = session();
    let (_folder, orders) = saved_orders(&spark);
    let wanted = spark.range(10..13);
    assert_eq!(
        pipeline!(orders.left_join(&wanted, |o| o.order_id, |id| id).count()).unwrap(),
        8000
    );
    assert_eq!(
        pipeline!(orders.anti_join(&wanted, |o| o.order_id, |id| id).count()).unwrap(),
        7997
    );
    assert_eq!(
        pipeline!(wanted.full_join(&orders, |id| id, |o| o.order_id).count()).unwrap(),
        8000
    );
}

#[test]
fn keys_and_filters_stop_at_a_closure_with_effects() {
    let spark = session();
    let (seen, wanted) = (spark.long_accumulator("seen"), spark.range(10..13));
    let counted = pipeline!(spark.range(0..5000).map(|n| {
        seen.add(1);
        (n, n)
    }));
    assert_eq!(
        pipeline!(counted.join(&wanted, |r| r.0, |id| id).filter(|(r, _)| r.1 > 10).count())
            .unwrap(),
        2
    );
    assert_eq!(seen.value(), 5000);

    let tested = spark.long_accumulator("tested");
    let joined = pipeline!(spark.range(0..5000).join(&wanted, |n| n, |id| id).on(|_, _| {
        tested.add(1);
        true
    }));
    assert_eq!(
        (pipeline!(joined.filter(|(n, _)| *n > 11).count()).unwrap(), tested.value()),
        (1, 3)
    );
}

#[test]
fn keys_do_not_filter_rows_that_another_operator_reads() {
    let spark = session();
    let shared = pipeline!(spark.range(0..5000).repartition_by(2, |n| n));
    let both = pipeline!(shared.semi_join(&spark.range(10..13), |n| n, |id| id).union(&shared));
    assert_eq!(both.count().unwrap(), 5003);
}

#[test]
fn a_filter_of_a_key_reaches_both_scans_and_only_needed_columns_are_read() {
    let spark = session();
    let (_folder, orders) = saved_orders(&spark);
    let pairs = pipeline!(
        orders
            .left_join(&orders, |a| a.order_id, |b| b.order_id)
            .filter(|(a, _)| a.order_id < 5)
            .map(|(a, _)| a.amount)
    );
    let plan = pairs.explain_string();
    assert_eq!(plan.matches("pushed filter: a.order_id < 5").count(), 2, "{plan}");
    assert!(
        plan.contains("columns: order_id, amount (2 of 5)")
            && plan.contains("columns: order_id (1 of 5)"),
        "{plan}"
    );
    assert_eq!((pairs.count().unwrap(), spark.last_job().row_groups_skipped), (5, 14));
}

#[test]
fn a_side_that_lies_by_the_key_is_not_shuffled_again() {
    let spark = cramped_session("1MiB");
    let other = spark.range(0..12_000);
    let shuffled_by_join = |placed: Dataset<(i64, i64)>| {
        placed.collect().unwrap();
        assert_eq!(
            pipeline!(placed.left_join(&other, |r| r.0, |n| n).collect()).unwrap().len(),
            40_000
        );
        spark.last_job().shuffle_bytes
    };
    let rows = pipeline!(spark.range(0..40_000).map(|n| (n, -n)));
    assert!(shuffled_by_join(pipeline!(rows.repartition_by(4, |r| r.0))) < 200_000);
    assert!(shuffled_by_join(pipeline!(rows.repartition_by(4, |r| r.1))) > 640_000);
}

#[test]
fn a_grouping_by_the_key_of_a_shuffled_join_needs_no_shuffle() {
    let spark = cramped_session("256KiB");
    let joined = || {
        pipeline!(spark.range(0..9000).map(|n| (n % 3000, n)).join(
            &spark.range(0..3000),
            |r| r.0,
            |n| n
        ))
    };
    let groups = pipeline!(joined().group_by(|(r, _)| r.0).count().collect()).unwrap();
    assert!(groups.len() == 3000 && groups.iter().all(|group| group.1 == 3));
    let stages = spark.last_job().stages;
    assert_eq!(pipeline!(joined().group_by(|(r, _)| r.1).count().count()).unwrap(), 9000);
    assert_eq!(spark.last_job().stages, stages + 1);
}

#[test]
fn a_loop_of_joins_needs_no_deep_stack() {
    let spark = Session::builder().master("local[2]").create().unwrap();
    let mut numbers = spark.range(0..4);
    for _ in 0..1000 {
        numbers = pipeline!(numbers.semi_join(&spark.range(1..9), |n| n, |n| n));
    }
    assert_eq!(numbers.count().unwrap(), 3);
}

#[test]
fn a_term_of_a_condition_runs_in_the_scan_of_a_side_whose_unmatched_rows_are_dropped() {
    for (spark, skipped) in [(session(), 7), (reference_session(), 0)] {
        let (_folder, orders) = saved_orders(&spark);
        let pairs = pipeline!(
            orders
                .left_join(&orders, |a| a.order_id, |b| b.order_id)
                .on(|a, b| a.order_id > 1 && b.order_id < 5)
                .agg(|(_, b)| (count(), count_if(b.is_some())))
        );
        assert_eq!(pairs.single().unwrap(), (8000, 3));
        assert_eq!(spark.last_job().row_groups_skipped, skipped);
    }
}

#[test]
fn a_float_sum_after_a_join_has_the_same_bits_on_every_run() {
    let spark = Session::builder().master("local[8]").create().unwrap();
    let (_folder, orders) = saved_orders(&spark);
    let total = || {
        let shares = pipeline!(spark.range(0..20_000).map(|n| (n % 8000, 1.0 / (n + 1) as f64)));
        let pairs = pipeline!(orders.join(&shares, |o| o.order_id, |share| share.0));
        pipeline!(pairs.map(|(o, share)| o.amount * share.1).sum()).unwrap().to_bits()
    };
    let first = total();
    (0..10).for_each(|_| assert_eq!(total(), first));
}
