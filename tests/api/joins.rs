//! Joins of every kind, against loops in plain Rust, however they run.

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::support::{builder, cramped_session, reference_session, seeded, session};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Encoder)]
struct Item {
    key: Option<i64>,
    tag: String,
    size: i32,
}

/// Two sessions share a table, one has too little memory for that, one too little for the rows of a
/// key, and one does not optimise.
fn sessions() -> [Session; 5] {
    [
        session(),
        builder().shuffle_partitions(3).create().unwrap(),
        cramped_session("16KiB"),
        cramped_session("256"),
        reference_session(),
    ]
}

#[track_caller]
fn assert_same<T: Encoder + Ord + Debug>(
    dataset: &Dataset<T>,
    expected: impl IntoIterator<Item = T>,
) {
    let (mut found, mut expected) = (dataset.collect().unwrap(), Vec::from_iter(expected));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

/// Keys far apart are hashed, and those close together are not.
fn items() -> impl Strategy<Value = (Vec<Item>, usize)> {
    let key = prop_oneof![12 => -3..6_i64, 1 => Just(i64::MIN), 1 => Just(1 << 40)];
    let item = (prop::option::weighted(0.85, key), "[ab]{0,2}", 0..5);
    let item = item.prop_map(|(key, tag, size)| Item { key, tag, size });
    (
        prop_oneof![prop::collection::vec(item.clone(), 0..6), prop::collection::vec(item, 0..40)],
        1..6_usize,
    )
}

/// The rows of a full join.
fn by_loops(
    left: &[Item],
    right: &[Item],
    matches: impl Fn(&Item, &Item) -> bool,
) -> Vec<(Option<Item>, Option<Item>)> {
    let mut rows = Vec::new();
    for l in left {
        let before = rows.len();
        rows.extend(
            right.iter().filter(|r| matches(l, r)).map(|r| (Some(l.clone()), Some(r.clone()))),
        );
        rows.extend((rows.len() == before).then(|| (Some(l.clone()), None)));
    }
    let unmatched = right.iter().filter(|r| !left.iter().any(|l| matches(l, r)));
    rows.extend(unmatched.map(|r| (None, Some(r.clone()))));
    rows
}

/// Checks the six kinds of join, each written with `$rest` after the other dataset.
macro_rules! check_every_kind {
    ($left:ident, $right:ident, $all:expr, $rows:expr, ($($keys:tt)*) $($rest:tt)*) => {{
        let all: Vec<(Option<Item>, Option<Item>)> = $all;
        let rows = || all.iter().cloned();
        let is_alone = |item: &&Item| all.contains(&(Some(Item::clone(item)), None));
        assert_same(&pipeline!($left.join(&$right, $($keys)*) $($rest)*), rows().filter_map(|(l, r)| l.zip(r)));
        assert_same(&pipeline!($left.left_join(&$right, $($keys)*) $($rest)*), rows().filter_map(|(l, r)| Some((l?, r))));
        assert_same(&pipeline!($left.right_join(&$right, $($keys)*) $($rest)*), rows().filter_map(|(l, r)| Some((l, r?))));
        assert_same(&pipeline!($left.full_join(&$right, $($keys)*) $($rest)*), rows());
        assert_same(&pipeline!($left.semi_join(&$right, $($keys)*) $($rest)*), $rows.iter().filter(|item| !is_alone(item)).cloned());
        assert_same(&pipeline!($left.anti_join(&$right, $($keys)*) $($rest)*), $rows.iter().filter(is_alone).cloned());
    }};
}

#[test]
fn every_kind_agrees_with_loops() {
    let sessions = sessions();
    let inputs = (items(), items(), 0..5_usize, any::<[bool; 2]>());
    let outcome =
        TestRunner::new(seeded(75)).run(&inputs, |((a, a_parts), (b, b_parts), which, placed)| {
            let spark = &sessions[which];
            let (mut left, mut right) =
                (spark.parallelize(&a, a_parts), spark.parallelize(&b, b_parts));
            if placed[0] {
                left = pipeline!(left.repartition_by(a_parts.max(b_parts), |item| item.key));
            }
            if placed[1] {
                right = pipeline!(right.repartition_by(a_parts.max(b_parts), |item| item.key));
            }
            let same = |l: &Item, r: &Item| l.key.is_some() && l.key == r.key;
            check_every_kind!(left, right, by_loops(&a, &b, same), a, (|l| l.key, |r| r.key));
            let all = by_loops(&a, &b, |l, r| same(l, r) && l.tag == r.tag);
            check_every_kind!(
                left,
                right,
                all,
                a,
                (|l| (l.tag, l.key), |r| (Some(r.tag.clone()), r.key))
            );
            let all = by_loops(&a, &b, |l, r| {
                same(l, r) && l.size > 0 && r.tag != "a" && l.size < r.size
            });
            check_every_kind!(
                left,
                right,
                all,
                a,
                (|l| l.key, |r| r.key).on(|l, r| l.size > 0 && r.tag != "a" && l.size < r.size)
            );
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn filters_and_pruning_after_a_join_change_nothing() {
    let sessions = sessions();
    let outcome = TestRunner::new(seeded(60)).run(
        &(items(), items(), 0..3_usize),
        |((a, a_parts), (b, b_parts), which)| {
            let spark = &sessions[which];
            let (left, right) = (spark.parallelize(&a, a_parts), spark.parallelize(&b, b_parts));
            let all = by_loops(&a, &b, |l, r| l.key.is_some() && l.key == r.key);
            let (inner, outer) =
                (all.iter().filter_map(|(l, r)| l.clone().zip(r.clone())), || all.iter().cloned());
            assert_same(
                &pipeline!(
                    left.join(&right, |l| l.key, |r| r.key)
                        .filter(|(l, r)| l.key < Some(3) && r.size > 1)
                        .map(|(l, r)| (l.size, r.tag))
                ),
                inner.filter(|(l, r)| l.key < Some(3) && r.size > 1).map(|(l, r)| (l.size, r.tag)),
            );
            assert_same(
                &pipeline!(
                    left.left_join(&right, |l| l.key, |r| r.key)
                        .filter(|(l, r)| l.key < Some(3) && r.is_none())
                        .map(|(l, _)| l.size)
                ),
                outer()
                    .filter_map(|(l, r)| l.filter(|l| l.key < Some(3) && r.is_none()))
                    .map(|l| l.size),
            );
            assert_same(
                &pipeline!(
                    left.full_join(&right, |l| l.key, |r| r.key)
                        .map(|(l, r)| (l.is_some(), r.map(|r| r.size)))
                ),
                outer().map(|(l, r)| (l.is_some(), r.map(|r| r.size))),
            );
            assert_same(
                &pipeline!(
                    left.anti_join(&right, |l| l.key, |r| r.key)
                        .filter(|l| l.key != Some(1))
                        .map(|l| l.tag)
                ),
                outer()
                    .filter_map(|(l, r)| l.filter(|l| r.is_none() && l.key != Some(1)))
                    .map(|l| l.tag),
            );
            assert_eq!(
                pipeline!(left.full_join(&right, |l| l.key, |r| r.key).count()).unwrap(),
                all.len() as u64
            );
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn floats_and_decimals_match_by_value() {
    for spark in sessions() {
        let floats = spark.create_dataset([(f64::NAN, 1), (0.0, 2), (1.5, 3)]);
        let others = spark.create_dataset([(-f64::NAN, 10), (-0.0, 20), (2.5, 30)]);
        assert_same(
            &pipeline!(floats.join(&others, |a| a.0, |b| b.0).map(|(a, b)| a.1 + b.1)),
            [11, 22],
        );
        // The zeros match, yet a test can tell them apart, so it must stay on its own side.
        let negative = pipeline!(
            others.join(&floats, |b| b.0, |a| a.0).filter(|(b, _)| b.0.is_sign_negative())
        );
        assert_eq!(negative.count().unwrap(), 2);
        let (cents, tenths) =
            (spark.create_dataset([dec!(1.50), dec!(2.25)]), spark.create_dataset([dec!(1.5)]));
        assert_eq!(pipeline!(cents.join(&tenths, |a| a, |b| b).count()).unwrap(), 1);
    }
}

#[test]
fn optional_rows_stay_apart_from_missing_ones() {
    for spark in sessions() {
        let (numbers, optional) = (spark.range(0..3), spark.create_dataset([None, Some(1_i64)]));
        let joined = pipeline!(numbers.left_join(&optional, |n| n, |o| o.unwrap_or(0)));
        assert_same(&joined, [(0, Some(None)), (1, Some(Some(1))), (2, None)]);
    }
}

#[test]
fn joins_chain_into_longer_tuples() {
    for spark in sessions() {
        let orders = spark.parallelize([(1, 10), (2, 20), (3, 10), (4, 30)], 3);
        let customers = spark.create_dataset([(10, "de"), (20, "fr"), (30, "xx")]);
        let nations = spark.create_dataset([("de", 1), ("fr", 2)]);
        let regions = spark.create_dataset([(1, "middle")]);
        let joined = pipeline!(
            orders
                .join(&customers, |o| o.1, |c| c.0)
                .and_join(&nations, |(_, c)| c.1, |n| n.0)
                .on(|(o, _), _| o.0 < 3)
                .and_left_join(&regions, |(_, _, n)| n.1, |r| r.0)
                .map(|(o, _, n, r)| (o.0, n.0, r.map(|r| r.1)))
        );
        assert_same(&joined, [(1, "de".into(), Some("middle".into())), (2, "fr".into(), None)]);
    }
}

#[test]
fn cross_joins_and_joins_by_key_pair_rows() {
    for spark in sessions() {
        let (few, many) = (spark.range(0..3), spark.range(0..5000));
        assert_eq!(few.cross_join(&many).count().unwrap(), 15_000);
        assert_eq!(few.cross_join(&spark.range(0..0)).count().unwrap(), 0);
        assert_same(&pipeline!(few.cross_join(&few).on(|&a, b| a < *b)), [(0, 1), (0, 2), (1, 2)]);
        let left = spark.create_dataset([(Some(1), 10), (None, 20), (Some(1), 30)]);
        let right = spark.create_dataset([(Some(1), true), (None, false)]);
        assert_same(&left.join_by_key(&right), [(Some(1), (10, true)), (Some(1), (30, true))]);
    }
}

#[test]
fn a_key_with_half_of_the_rows_is_shared_among_partitions() {
    let spark = cramped_session("256KiB");
    let clicks = pipeline!(spark.range(0..40_000).map(|n| if n % 2 == 0 { 7 } else { n }));
    let users = spark.range(0..20_000);
    let joined = pipeline!(clicks.join(&users, |click| click, |user| user));
    let sizes = pipeline!(joined.map_partitions(|rows| [rows.count()]).collect()).unwrap();
    assert_eq!(sizes.iter().sum::<usize>(), 30_000);
    assert!(sizes.iter().all(|&size| size < 15_000), "{sizes:?}");
    let all = pipeline!(clicks.full_join(&users, |click| click, |user| user));
    assert_eq!(pipeline!(all.filter(|(click, _)| click.is_none()).count()).unwrap(), 10_000);
    assert_eq!(all.count().unwrap(), 50_000);
}

#[test]
fn sides_that_share_one_key_and_do_not_fit_are_joined_a_table_at_a_time() {
    let spark = cramped_session("256KiB");
    let side = |rows: i64| {
        pipeline!(spark.parallelize(0..rows, 40).map(|n| (n, format!("{:01000x}", n * 7919))))
    };
    let (left, right) = (side(600), side(500));
    let all = pipeline!(
        left.full_join(&right, |_| 0, |_| 0)
            .on(|l, r| l.0 == r.0 * 3 - 300)
            .map(|(l, r)| (l.map(|l| (l.0, l.1.len())), r.map(|r| (r.0, r.1.len()))))
    );
    let row = |n: i64| Some((n, 1000));
    let lefts = (0..600).map(|n| (row(n), row(n / 3 + 100).filter(|_| n % 3 == 0)));
    assert_same(&all, lefts.chain((0..100).chain(300..500).map(|n| (None, row(n)))));
    assert!(spark.last_job().peak_memory <= 384 << 10, "{:?}", spark.last_job());
    let pairs =
        pipeline!(left.cross_join(&right).filter(|(l, r)| l.1 == r.1).map(|(l, r)| l.0 + r.0));
    assert_same(&pairs, (0..500).map(|n| 2 * n));
    assert!(spark.last_job().peak_memory <= 384 << 10, "{:?}", spark.last_job());
}

#[test]
fn a_small_side_leaves_the_large_one_unshuffled() {
    let spark = session();
    let (large, small) = (spark.range(0..200_000), spark.range(0..10));
    assert_eq!(pipeline!(large.join(&small, |n| n % 10, |n| n).count()).unwrap(), 200_000);
    assert!(spark.last_job().shuffle_bytes < 1000);
    assert_eq!(pipeline!(small.join(&large, |n| n, |n| n % 10).count()).unwrap(), 200_000);
    assert!(spark.last_job().shuffle_bytes < 1000);
}

#[test]
fn a_side_that_looked_small_is_not_stored_to_learn_that_it_is_large() {
    let spark = session();
    let grown =
        pipeline!(spark.parallelize(0..100_i64, 100).flat_map(|n| (0..2000).map(move |_| n)));
    assert_eq!(
        pipeline!(grown.join(&spark.range(0..1000), |n| n, |n| n).count()).unwrap(),
        200_000
    );
    assert!(spark.last_job().shuffle_bytes < 100_000, "{:?}", spark.last_job());
}

#[test]
fn each_closure_runs_once_for_each_row() {
    for spark in sessions() {
        let (lefts, rights, pairs) = (
            spark.long_accumulator("left"),
            spark.long_accumulator("right"),
            spark.long_accumulator("pairs"),
        );
        let (large, small) = (spark.parallelize(0..3000_i64, 40), spark.parallelize(0..300_i64, 7));
        let joined = pipeline!(
            large
                .full_join(
                    &small,
                    |n| {
                        lefts.add(1);
                        *n
                    },
                    |n| {
                        rights.add(1);
                        *n
                    }
                )
                .on(|_, _| {
                    pairs.add(1);
                    true
                })
        );
        assert_eq!(joined.count().unwrap(), 3000);
        assert_eq!((lefts.value(), rights.value(), pairs.value()), (3000, 300, 300));
    }
}

#[test]
fn a_cross_join_with_a_few_rows_gives_each_pair_that_passes_once() {
    for spark in sessions() {
        let (many, few) = (spark.range(0..9000), spark.range(2..5));
        let pairs = (0..9000).flat_map(|n| (2..5).map(move |divisor| (n, divisor)));
        assert_same(&many.cross_join(&few), pairs.clone());
        let multiples =
            pipeline!(few.cross_join(&many).on(|divisor, n| n % divisor == 0).map(|(d, n)| (n, d)));
        assert_same(&multiples, pairs.filter(|(n, d)| n % d == 0));
    }
}

#[test]
fn a_null_key_without_parts_matches_nothing() {
    for spark in sessions() {
        let (many, few) = (spark.range(0..9000), spark.range(0..3));
        let even = pipeline!(many.join(&few, |n| (n % 2 == 0).then_some(()), |_| Some(())));
        assert_eq!(even.count().unwrap(), 13_500);
        let two = pipeline!(many.join(&few, |_| Some(()), |&n| (n > 0).then_some(())));
        assert_eq!(two.count().unwrap(), 18_000);
    }
}
