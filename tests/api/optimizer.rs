//! The optimised path gives what `optimize(false)` gives, and each rule knows where to stop.

use std::path::Path;

use proptest::prelude::*;
use sparkrs::prelude::*;

use crate::revenue::write_row_groups;
use crate::support::{Order, builder, orders, reference_session, seeded, session};

#[derive(Debug, Clone, Encoder)]
struct Reading {
    id: i64,
    level: Option<i32>,
    value: f64,
    ratio: Option<f32>,
    name: String,
    tag: Option<String>,
    price: Decimal<9, 2>,
    day: Date,
}

fn float() -> impl Strategy<Value = f64> + Clone {
    prop::sample::select(vec![
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        -0.0,
        0.0,
        0.5,
        -1.5,
        2.0,
        1024.0,
    ])
}

fn text() -> impl Strategy<Value = String> + Clone {
    prop::sample::select(vec!["", "a", "ab", "b", "é,\"\n", "NA"]).prop_map(str::to_owned)
}

fn reading() -> impl Strategy<Value = Reading> {
    let ratio = prop::option::of(prop_oneof![Just(0.1), float().prop_map(|value| value as f32)]);
    (
        -3..9_i64,
        prop::option::of(-2..4),
        float(),
        ratio,
        text(),
        prop::option::of(text()),
        -300..300_i64,
        0..5,
    )
        .prop_map(|(id, level, value, ratio, name, tag, cents, day)| {
            let (price, day) = ((dec!(0.01) * cents).round(), date!("2026-03-01").add_days(day));
            Reading { id, level, value, ratio, name, tag, price, day }
        })
}

/// The results of many pipelines as text, in which NaN equals NaN. `k` holds the constants.
fn results(rows: &Dataset<Reading>, k: &Reading) -> Vec<String> {
    macro_rules! each {
        ($([$($chain:tt)*])*) => {
            vec![$(format!("{}: {:?}", stringify!($($chain)*), pipeline!(rows $($chain)* .collect()).unwrap())),*]
        };
    }
    let Reading { id, level, value, ratio, name, tag, price, day } = k.clone();
    each! {
        [.filter(|r| r.value > value)]
        [.filter(|r| r.value != value && id <= r.id).map(|r| r.id)]
        [.filter(|r| r.value <= value && r.ratio < ratio).map(|r| (r.tag, r.value))]
        [.filter(|r| r.ratio == Some(0.1) || r.value.is_nan()).map(|r| r.id)]
        [.filter(|r| r.ratio != Some(0.1) && r.level < level).map(|r| r.level)]
        [.filter(|r| r.level >= Some(1) && r.tag != tag).map(|r| r.name)]
        [.filter(|r| r.name >= name && r.tag.as_deref() <= Some("ab")).map(|r| r.day)]
        [.filter(|r| r.price > price && r.day != day && r.price < dec!(1.005)).map(|r| r.price)]
        [.filter(|r| r.price >= 1 && (0..=id).contains(&r.id) && r.name.len() % 2 == 1)]
        [.filter(|r| r.id != 0 && 12 / r.id > 2 && r.tag.is_none()).map(|r| r.id)]
        [.map(|r| row! { key: (r.name, r.level), twice: r.value * 2.0 }).filter(|r| r.key.0 == name && r.twice > value)]
        [.map(|r| Reading { id: r.id + 1, ..r }).filter(|r| r.id > id && r.level.is_some()).map(|r| (r.id, r.tag))]
        [.filter_map(|r| r.level.map(|level| (level, r.name))).flat_map(|(level, name)| name.split('b').map(move |part| (level, part)))]
        [.union(rows).coalesce(2).filter(|r| r.day >= day).map(|r| r.id).limit(9)]
        [.sort_by(|r| (desc(r.value), r.tag)).filter(|r| r.id < id).map(|r| (r.id, r.value))]
        [.sort_by(|r| nulls_last(r.ratio)).limit(3).filter(|r| r.id < id)]
        [.filter(|r| r.value >= value).group_by(|r| r.tag).agg(|tag, r| (tag, count(), sum(r.value), min(r.level), max(r.name), avg(r.ratio))).sort_by(|g| g.0)]
        [.group_by(|r| (r.level, r.day)).agg(|(level, day), r| row! { level, day, total: sum(r.price) }).filter(|g| g.level <= level && g.total > 0).sort_by(|g| (g.level, g.day))]
        [.agg(|r| (count(), sum(r.id), max(r.value), count(r.tag)))]
    }
}

/// Writes each of `files` as Parquet and as CSV. Those without rows are files too.
fn write(files: &[Vec<Reading>], group_rows: usize, folder: &Path) {
    let spark = session();
    std::fs::create_dir(folder.join("parquet")).unwrap();
    for (index, rows) in files.iter().enumerate() {
        let (parquet, dataset) =
            (folder.join(format!("parquet/{index}.parquet")), spark.parallelize(rows, 1));
        if rows.is_empty() {
            dataset.write().single_file().parquet(&parquet).unwrap();
        } else {
            write_row_groups(rows, &parquet, group_rows);
        }
        dataset.write().single_file().csv(folder.join(format!("csv/{index}.csv"))).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_fast_path_agrees_with_the_reference(
        files in prop::collection::vec(prop_oneof![1 => Just(Vec::new()), 3 => prop::collection::vec(reading(), 1..30)], 1..4),
        constants in reading(),
        partitions in 1..12_usize,
        group_rows in 1..8_usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        write(&files, group_rows, folder.path());
        let expected = results(&reference_session().parallelize(files.concat(), 1), &constants);
        let spark = builder().shuffle_partitions(partitions).create().unwrap();
        for rows in [
            spark.parallelize(files.concat(), partitions),
            spark.read().parquet(folder.path().join("parquet")).unwrap(),
            spark.read().csv(folder.path().join("csv")).unwrap(),
        ] {
            for (found, expected) in results(&rows, &constants).iter().zip(&expected) {
                prop_assert_eq!(found, expected);
            }
        }
    }
}

/// The optimised plan, without the places in this file.
fn plan<T: Encoder>(dataset: &Dataset<T>) -> Vec<String> {
    let text = dataset.explain_string();
    let lines = text.split_once("== As it runs ==\n").unwrap().1.lines();
    lines.map(|line| line.split(" at ").next().unwrap().to_owned()).collect()
}

#[test]
fn a_test_moves_below_pure_operators() {
    let rows = session().parallelize(orders(10), 2);
    let moved = pipeline!(
        rows.map(|o| (o.order_id, o.amount * 2.0))
            .union(&rows.map(|o| (o.order_id, 0.0)))
            .filter(|(id, _)| *id < 3)
    );
    let expected = [
        "filter",
        "  all of it is pushed down",
        "union",
        "+- map",
        "   test *id < 3",
        "   parallelize",
        "+- map",
        "   test *id < 3",
        "   parallelize",
    ];
    assert_eq!(plan(&moved), expected);
}

#[test]
fn no_test_moves_below_a_closure_with_effects_a_limit_a_sample_or_a_cache() {
    let spark = session();
    let (rows, calls) = (spark.parallelize(orders(100), 2), spark.long_accumulator("calls"));
    let counted = pipeline!(rows.map(|o| {
        calls.add(1);
        (o.order_id, o.region)
    }));
    assert_eq!(
        (pipeline!(counted.filter(|(id, _)| *id < 3).count()).unwrap(), calls.value()),
        (3, 100)
    );
    for barrier in [rows.limit(5), rows.sample(0.5, 1), rows.coalesce(1).cache()] {
        assert_eq!(plan(&pipeline!(barrier.filter(|o| o.order_id < 3)))[2], "test o.order_id < 3");
    }
}

#[test]
fn terms_after_one_with_effects_are_not_lifted() {
    let spark = session();
    let (rows, calls) = (spark.parallelize(orders(100), 2), spark.long_accumulator("calls"));
    let kept = pipeline!(
        rows.filter(|o| o.order_id < 40
            && {
                calls.add(1);
                true
            }
            && o.order_id < 10)
            .count()
    );
    assert_eq!((kept.unwrap(), calls.value()), (10, 40));
}

#[test]
fn a_shared_shuffle_runs_once_and_keeps_the_rows_of_both_its_readers() {
    let spark = session();
    let shared = spark.parallelize(orders(100), 2).repartition(3);
    let both =
        pipeline!(shared.filter(|o| o.order_id < 10).union(&shared.filter(|o| o.order_id >= 95)));
    assert_eq!((both.count().unwrap(), spark.last_job().stages), (15, 2));
}

#[test]
fn explain_says_why_a_closure_needs_the_whole_row() {
    fn is_large(order: &Order) -> bool {
        order.amount > 10.0
    }
    let rows = session().parallelize(orders(1), 1);
    assert!(
        plan(&pipeline!(rows.filter(|o| is_large(o) && o.order_id > 0)))[1]
            .starts_with("  `filter` reads every column")
    );
    assert_eq!(plan(&pipeline!(rows.map(|o| o.amount))), ["map", "parallelize"]);
}

#[test]
fn after_a_job_explain_has_the_rows_and_time_of_each_operator() {
    let rows = session().parallelize(orders(100), 2);
    let slow = pipeline!(rows.filter(|o| o.order_id < 4).map(|o| {
        std::thread::sleep(std::time::Duration::from_millis(250));
        o.region
    }));
    let regions = slow.distinct();
    assert!(!regions.explain_string().contains("last job"));
    regions.collect().unwrap();
    let readings = plan(&regions).into_iter().filter_map(|line| {
        let (rows, time) = line.strip_prefix("  last job: ")?.split_once(" rows, ")?;
        Some((rows.to_owned(), time.trim_end_matches('s').parse::<f64>().is_ok()))
    });
    let in_seconds = [("3", false), ("4", true), ("4", false), ("100", false)];
    assert_eq!(Vec::from_iter(readings), in_seconds.map(|(rows, long)| (rows.to_owned(), long)));
}

#[test]
fn a_test_of_the_key_moves_below_exact_aggregates_but_not_below_a_float_sum() {
    let rows = session().parallelize(orders(10), 2);
    let exact = pipeline!(
        rows.group_by(|o| o.region)
            .agg(|region, o| (region, sum(o.order_id)))
            .filter(|g| g.0 == "east")
    );
    let rounded = pipeline!(
        rows.group_by(|o| o.region)
            .agg(|region, o| (region, sum(o.amount)))
            .filter(|g| g.0 == "east")
    );
    let reaches_the_source = |plan: Vec<String>| plan[plan.len() - 2].starts_with("test ");
    assert_eq!(
        (reaches_the_source(plan(&exact)), reaches_the_source(plan(&rounded))),
        (true, false)
    );
}

#[test]
fn a_sort_is_left_out_only_if_nothing_can_see_its_order() -> sparkrs::Result<()> {
    let spark = session();
    let sorted = || pipeline!(spark.parallelize(orders(100), 2).sort_by(|o| desc(o.amount)));
    let shuffles = || spark.last_job().stages > 1;
    let (counted, seen) = (sorted(), spark.collection_accumulator("seen"));
    assert_eq!(
        (pipeline!(counted.filter(|o| o.order_id % 2 == 0).count())?, shuffles()),
        (50, false)
    );
    assert_eq!(pipeline!(counted.map(|o| o.order_id).collect())?[..2], [54, 53]);
    let is_left_out = |plan: String| plan.contains("is left out");
    assert!(is_left_out(
        pipeline!(sorted().agg(|o| (count(), max(o.region), sum(o.order_id)))).explain_string()
    ));
    assert!(!is_left_out(pipeline!(sorted().agg(|o| sum(o.amount))).explain_string()));
    assert_eq!(pipeline!(sorted().agg(|o| first(o.order_id)).single())?, Some(54));
    assert_eq!(pipeline!(sorted().limit(1).agg(|o| sum(o.order_id)).single())?, 54);
    pipeline!(sorted().foreach(|o| seen.add(o.order_id)))?;
    assert_eq!(seen.value()[..2], [54, 53]);
    let calls = spark.long_accumulator("calls");
    let counting = pipeline!(
        spark
            .range(0..10)
            .map(|n| {
                calls.add(1);
                n
            })
            .sort_by(|n| desc(n))
    );
    assert_eq!((counting.count()?, counting.count()?, calls.value()), (10, 10, 10));
    Ok(())
}
