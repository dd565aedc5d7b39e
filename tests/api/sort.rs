//! Sorting, against the standard library's stable sort.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::support::{builder, cramped_session, reference_session, seeded, session};

#[derive(Debug, Clone, Encoder)]
struct Reading {
    id: usize,
    level: Option<f64>,
    name: String,
    count: i64,
    path: Vec<Option<String>>,
}

/// The second has so little memory that even a few rows are cut into ranges.
fn sessions() -> [Session; 3] {
    [session(), cramped_session("256KiB"), reference_session()]
}

fn readings() -> impl Strategy<Value = Vec<Reading>> {
    let odd = prop::sample::select(
        &[f64::NAN, -f64::NAN, 0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY][..],
    );
    let level = prop::option::weighted(0.9, prop_oneof![odd, -2.0..2.0]);
    let name = || {
        let tail = prop::collection::vec(prop::sample::select(&['\0', 'a', 'é'][..]), 0..3);
        (0..3_usize, tail)
            .prop_map(|(stems, tail)| "sixsix".repeat(stems) + &String::from_iter(tail))
    };
    let count = prop_oneof![-3..3_i64, any::<i64>()];
    let row = (level, name(), count, prop::collection::vec(prop::option::of(name()), 0..3));
    let rows =
        prop_oneof![prop::collection::vec(row.clone(), 0..10), prop::collection::vec(row, 0..400)];
    rows.prop_map(|rows| {
        let reading = |(id, (level, name, count, path))| Reading { id, level, name, count, path };
        rows.into_iter().enumerate().map(reading).collect()
    })
}

/// Null, then numbers, then NaN.
fn by_level(a: &Reading, b: &Reading) -> Ordering {
    let rank = |r: &Reading| {
        r.level.map(|level| (level.is_nan(), if level.is_nan() { 0.0 } else { level }))
    };
    rank(a).partial_cmp(&rank(b)).unwrap()
}

fn ids_by(rows: &[Reading], order: impl Fn(&Reading, &Reading) -> Ordering) -> Vec<usize> {
    let mut rows = rows.to_vec();
    rows.sort_by(order);
    rows.iter().map(|row| row.id).collect()
}

#[test]
fn every_kind_of_key_sorts_stably() {
    let sessions = sessions();
    let outcome = TestRunner::new(seeded(36)).run(
        &(readings(), 1..7_usize, 0..3_usize, 0..30_usize),
        |(rows, partitions, which, top)| {
            let data = sessions[which].parallelize(&rows, partitions);
            let check = |sorted: Dataset<Reading>,
                         order: &dyn Fn(&Reading, &Reading) -> Ordering| {
                let expected = ids_by(&rows, order);
                let first = pipeline!(sorted.limit(top).map(|r| r.id).collect()).unwrap();
                assert_eq!(first, expected[..top.min(rows.len())]);
                assert_eq!(pipeline!(sorted.map(|r| r.id).collect()).unwrap(), expected);
            };
            check(pipeline!(data.sort_by(|r| r.level)), &by_level);
            check(pipeline!(data.sort_by(|r| (desc(r.level), r.name))), &|a, b| {
                by_level(b, a).then(a.name.cmp(&b.name))
            });
            check(pipeline!(data.sort_by(|r| desc((r.name, r.count % 2)))), &|a, b| {
                (&b.name, b.count % 2).cmp(&(&a.name, a.count % 2))
            });
            check(pipeline!(data.sort_by(|r| nulls_last(r.level))), &|a, b| {
                a.level.is_none().cmp(&b.level.is_none()).then(by_level(a, b))
            });
            check(pipeline!(data.sort_by(|r| nulls_first(desc(r.level)))), &|a, b| {
                a.level.is_some().cmp(&b.level.is_some()).then(by_level(b, a))
            });
            check(pipeline!(data.sort_by(|r| (r.path, r.count))), &|a, b| {
                (&a.path, a.count).cmp(&(&b.path, b.count))
            });
            check(pipeline!(data.sort_by(|r| r.count as u64)), &|a, b| {
                (a.count as u64).cmp(&(b.count as u64))
            });
            let exact = |r: &Reading| Dec::from_unscaled(r.count.into(), r.name.len() as u8);
            check(
                pipeline!(data.sort_by(|r| Dec::from_unscaled(r.count.into(), r.name.len() as u8))),
                &|a, b| exact(a).cmp(&exact(b)),
            );
            let set = |r: &Reading| BTreeSet::from_iter(r.name.chars().map(u32::from));
            check(
                pipeline!(data.sort_by(|r| std::collections::HashSet::<u32>::from_iter(
                    r.name.chars().map(u32::from)
                ))),
                &|a, b| set(a).cmp(&set(b)),
            );
            check(pipeline!(data.sort_by(|_| ())), &|_, _| Ordering::Equal);
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn a_large_sort_fills_its_partitions_evenly_even_with_one_common_key() {
    const ROWS: i64 = 400_000;
    fn key(n: i64) -> i64 {
        if n % 4 > 0 { 500 } else { n * 7919 % 1009 }
    }
    let spark = builder().shuffle_partitions(3).create().unwrap();
    let calls = spark.long_accumulator("calls");
    let sorted = pipeline!(spark.range(0..ROWS).sort_by(|n| {
        calls.add(1);
        desc(key(*n))
    }));
    let mut expected = Vec::from_iter(0..ROWS);
    expected.sort_by_cached_key(|&n| Reverse(key(n)));
    assert!(sorted.collect().unwrap() == expected);
    let sizes = pipeline!(sorted.map_partitions(|rows| [rows.count()]).collect()).unwrap();
    assert!(sizes.iter().all(|&size| size < ROWS as usize * 6 / 10), "{sizes:?}");
    assert_eq!(calls.value(), ROWS);
}

#[test]
fn partitions_are_even_whether_or_not_the_first_rows_are_like_the_others() {
    let spark = cramped_session("512KiB");
    for (step, modulus) in [(7919, 1009), (1, i64::MAX), (-1, i64::MAX), (1, 1)] {
        let sorted =
            pipeline!(spark.parallelize(0..40_000_i64, 16).sort_by(|n| n * step % modulus));
        let mut expected = Vec::from_iter(0..40_000_i64);
        expected.sort_by_cached_key(|n| n * step % modulus);
        let partitions = sorted.glom().collect().unwrap();
        assert!(partitions.concat() == expected);
        assert!(partitions.iter().all(|rows| rows.len() < 20_000), "{step} {modulus}");
    }
}

#[test]
fn keys_that_are_common_or_change_after_the_first_rows_sort_stably() {
    let keys: [fn(i64) -> Option<String>; 3] = [
        |n| (n % 7 > 4).then(|| format!("coupon number {}", n % 3)),
        |n| Some(format!("{:05}", n * 7919 % 1009 + if n < 10_000 { 0 } else { n })),
        |n| Some(format!("{}{}", "x".repeat(300), (30_000 - n) / 4000)),
    ];
    for (spark, key) in sessions().iter().flat_map(|spark| keys.map(|key| (spark, key))) {
        let mut rows = Vec::from_iter((0..30_000).map(|n| (key(n), n)));
        let sorted =
            pipeline!(spark.parallelize(&rows, 12).sort_by(|row| row.0).collect()).unwrap();
        rows.sort_by(|left, right| left.0.cmp(&right.0));
        assert!(sorted == rows);
    }
}

#[test]
fn rows_that_grow_when_they_are_cut_again_all_get_a_partition() {
    // A block has a byte for each row's null only if it has a null, which more do once they are mixed.
    fn row(n: i64) -> (i64, Option<bool>) {
        let key = n * 7919 % 1009 + if n < 10_000 { 0 } else { 2000 };
        (key.min(2950), (n % 2500 > 0).then_some(true))
    }
    let numbers = cramped_session("512KiB").parallelize(0..80_000, 64);
    let sorted = pipeline!(numbers.map(row).sort_by(|row| row.0));
    let mut rows = Vec::from_iter((0..80_000).map(row));
    rows.sort_by_key(|row| row.0);
    assert!(sorted.collect().unwrap() == rows);
}

#[test]
fn a_few_rows_end_in_one_partition() {
    let sorted = pipeline!(session().parallelize(0..100, 8).sort_by(|n| desc(n)));
    let sizes = pipeline!(sorted.map_partitions(|rows| [rows.count()]).collect()).unwrap();
    assert_eq!(sizes, [100, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn each_partition_is_sorted_without_a_shuffle() {
    for spark in sessions() {
        let scrambled = pipeline!(spark.range(0..20_000).map(|n| (n * 7919 % 101, n)));
        let mut expected = scrambled.collect().unwrap();
        expected.chunks_mut(10_000).for_each(|partition| partition.sort_by_key(|row| row.0));
        assert!(
            pipeline!(scrambled.sort_within_partitions(|row| row.0).collect()).unwrap() == expected
        );
        assert_eq!(spark.last_job().stages, 1);
    }
}

#[test]
fn a_limit_keeps_only_the_best_rows() {
    let spark = session();
    let best = pipeline!(spark.range(0..50_000).sort_by(|n| desc(n % 1000)).limit(3));
    assert!(best.explain_string().contains("keeps only the top 3"));
    assert_eq!(best.collect().unwrap(), [999, 1999, 2999]);
    assert!(spark.last_job().shuffle_bytes < 1000);
}

#[test]
fn a_filter_between_a_sort_and_a_limit_sees_every_row() {
    let spark = session();
    let calls = spark.long_accumulator("calls");
    let sorted = pipeline!(spark.range(0..100).sort_by(|n| {
        calls.add(1);
        desc(*n)
    }));
    let best = pipeline!(sorted.filter(|n| *n < 50).limit(2));
    assert!(!best.explain_string().contains("top"));
    assert_eq!((best.collect().unwrap(), calls.value()), (vec![49, 48], 100));
}

#[test]
fn a_filter_after_a_limit_stays_after_it() {
    let best = pipeline!(session().range(0..100).sort_by(|n| desc(n)).limit(5).filter(|n| *n < 97));
    assert_eq!(best.collect().unwrap(), [96, 95]);
}

#[test]
fn a_job_for_the_first_rows_leaves_the_others_for_later_jobs() {
    let sorted = pipeline!(session().range(0..100).sort_by(|n| desc(n)));
    assert_eq!(sorted.first().unwrap(), Some(99));
    assert_eq!(sorted.collect().unwrap().len(), 100);
}

#[derive(Debug, Clone, Encoder)]
struct Visit {
    id: i64,
    day: Date,
    page: Option<String>,
    seconds: Option<f64>,
    size: u64,
    price: Decimal<20, 2>,
    others: (u8, u8, u8, u8),
}

#[test]
fn the_top_of_a_wide_file_is_the_same_with_its_keys_read_first() -> sparkrs::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("visits");
    let visit = |id: i64| {
        // Each field ascends roughly, with ties, and with its oddest values in the middle files.
        let mixed = id + id * 7919 % 50;
        let odd = [f64::NAN, f64::NEG_INFINITY].get((id as usize).wrapping_sub(3000) / 4).copied();
        let usual = if mixed < 30 { 0.0 * (id % 2 * 2 - 1) as f64 } else { (mixed / 4) as f64 };
        Visit {
            id,
            day: Date::from_days((id / 100) as i32),
            page: (id % 1000 < 999).then(|| format!("é{:04}", mixed / 3)),
            seconds: (id % 1000 > 0).then(|| odd.unwrap_or(usual)),
            size: (mixed as u64) << 50,
            price: format!("{}.25", mixed - 3000).parse().unwrap(),
            others: (0, 1, 2, 3),
        }
    };
    session().parallelize((0..6000).map(visit), 4).write().parquet(&path)?;

    macro_rules! check {
        ($($steps:tt)*) => {
            for rows in [1, 3, 9, 20] {
                let top = |spark: &Session| -> sparkrs::Result<_> {
                    let visits = spark.read().parquet::<Visit>(&path)?;
                    let top = pipeline!(visits.$($steps)*.limit(rows));
                    Ok((format!("{:?}", top.collect()?), top.explain_string().contains("keys first")))
                };
                assert_eq!(top(&session())?, (top(&reference_session())?.0, true), stringify!($($steps)*));
            }
        };
    }
    check!(sort_by(|v| desc(v.day)));
    check!(sort_by(|v| (v.day, desc(v.size))));
    check!(sort_by(|v| (desc(v.size), v.id)));
    check!(sort_by(|v| v.page));
    check!(sort_by(|v| desc(v.page)));
    check!(sort_by(|v| v.seconds));
    check!(sort_by(|v| nulls_last(v.seconds)));
    check!(sort_by(|v| nulls_first(desc(v.page))));
    check!(filter(|v| v.id > 5990).sort_by(|v| v.price));
    check!(filter(|v| v.id % 3 == 0).sort_by(|v| desc(v.price)));

    let spark = session();
    let visits = spark.read().parquet::<Visit>(&path)?;
    assert_eq!(pipeline!(visits.sort_by(|v| desc(v.id)).take(2))?[1].id, 5998);
    assert_eq!(spark.last_job().row_groups_skipped, 3);
    Ok(())
}

#[test]
fn more_rows_than_are_sorted_at_once_may_be_in_order_all_but_one() {
    let spark = cramped_session("2MiB");
    for stray in [0, 1, 8191, 8192, 16_384, 59_999] {
        let numbers =
            spark.parallelize((0..60_000).map(|n| if n == stray { -1 } else { n / 3 }), 1);
        let mut expected = numbers.collect().unwrap();
        expected.sort_unstable();
        assert_eq!(pipeline!(numbers.sort_within_partitions(|&n| n).collect()).unwrap(), expected);
    }
}

#[test]
fn rows_after_a_shuffle_are_sampled_and_numbered_alike_whatever_is_read() {
    let rows = || {
        pipeline!(
            cramped_session("1MiB").range(0..9000).map(|n| (n * 7919 % 9001, format!("{n:0200}")))
        )
    };
    let sampled = || pipeline!(rows().sort_by(|row| row.0)).sample(0.1, 42);
    let whole = sampled().collect().unwrap().into_iter().map(|row| row.0);
    assert_eq!(pipeline!(sampled().map(|row| row.0).collect()).unwrap(), Vec::from_iter(whole));

    let numbered = || {
        pipeline!(
            rows()
                .group_by(|row| row.0)
                .order_by(|_| 0)
                .window(|row| (row.0, row.1, rank()))
                .zip_with_index()
        )
    };
    let whole = numbered().collect().unwrap().into_iter().map(|(row, index)| (row.0, index));
    assert!(
        pipeline!(numbered().map(|(row, index)| (row.0, index)).collect())
            .unwrap()
            .into_iter()
            .eq(whole)
    );
}

#[test]
fn rows_that_ascend_by_the_last_part_of_their_key_sort_as_any_others() {
    for (spark, stray) in [cramped_session("2MiB"), session()]
        .iter()
        .flat_map(|spark| [-1, 8192, 59_999].map(|stray| (spark, stray)))
    {
        let row = |n: i32| {
            (if n % 5 == 0 { n % 999 } else { n % 3 }, if n == stray { 0 } else { n / 7 }, n)
        };
        let (rows, mut expected) =
            (spark.parallelize((0..60_000).map(row), 1), Vec::from_iter((0..60_000).map(row)));
        expected.sort_by_key(|r| (r.0, r.1));
        assert!(
            pipeline!(rows.sort_within_partitions(|r| (r.0, r.1)).collect()).unwrap() == expected
        );
        expected.sort_by_key(|r| std::cmp::Reverse((r.0, r.1)));
        assert!(
            pipeline!(rows.sort_within_partitions(|r| desc((r.0, r.1))).collect()).unwrap()
                == expected
        );
    }
}
