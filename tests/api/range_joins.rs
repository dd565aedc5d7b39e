//! Joins whose conditions compare the sides, against loops in plain Rust.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::support::{cramped_session, reference_session, seeded, session};

#[derive(Debug, Clone, Encoder)]
struct Stay {
    id: usize,
    room: Option<u8>,
    from: i64,
    to: i64,
    level: f32,
    limit: Option<i32>,
    name: String,
    price: Decimal<30, 2>,
}

fn stays() -> impl Strategy<Value = Vec<Stay>> {
    let point = || prop_oneof![20 => -20..20_i64, 1 => Just(i64::MIN), 1 => Just(i64::MAX)];
    let level = prop::sample::select(vec![f32::NAN, f32::NEG_INFINITY, -0.0, 0.0, 0.5, 7.0]);
    let limit = prop::option::of(prop_oneof![Just(i32::MIN), -2..3]);
    let parts = (
        prop::option::weighted(0.9, 0..2_u8),
        point(),
        -2..9_i64,
        level,
        limit,
        "(sevenup)?[ab]{0,3}",
    );
    prop::collection::vec(parts, 0..70).prop_map(|all| {
        let stay =
            |(id, (room, from, nights, level, limit, name)): (usize, (_, i64, i64, _, _, _))| {
                let to = from.saturating_add(nights.pow(3) / 8);
                let price =
                    Dec::from_unscaled(i128::from(from) * 4 + i128::from(nights), 2).round();
                Stay { id, room, from, to, level, limit, name, price }
            };
        all.into_iter().enumerate().map(stay).collect()
    })
}

fn sorted<T: Encoder + Ord>(rows: &Dataset<T>) -> Vec<T> {
    let mut rows = rows.collect().unwrap();
    rows.sort();
    rows
}

/// The ids in the rows of a full join, in order.
fn by_loops(
    [left, right]: [&[Stay]; 2],
    matches: impl Fn(&Stay, &Stay) -> bool,
) -> Vec<(Option<usize>, Option<usize>)> {
    let mut rows = Vec::new();
    for l in left {
        let before = rows.len();
        rows.extend(right.iter().filter(|r| matches(l, r)).map(|r| (Some(l.id), Some(r.id))));
        rows.extend((rows.len() == before).then_some((Some(l.id), None)));
    }
    let unmatched = right.iter().filter(|r| !left.iter().any(|l| matches(l, r)));
    rows.extend(unmatched.map(|r| (None, Some(r.id))));
    rows.sort_unstable();
    rows
}

#[test]
fn every_comparison_finds_the_pairs_that_loops_find() {
    let sessions = [session(), session(), cramped_session("16KiB"), reference_session()];
    let inputs = (stays(), stays(), 0..4_usize);
    let outcome = TestRunner::new(seeded(24)).run(&inputs, |(a, b, which)| {
        let (left, right) = (sessions[which].parallelize(&a, 3), sessions[which].parallelize(&b, 2));
        macro_rules! check {
            ($(|$l:ident, $r:ident| $condition:expr;)*) => {$({
                let (text, holds) = (stringify!($condition), |$l: &Stay, $r: &Stay| $condition);
                let all = by_loops([&a, &b], |l, r| l.room.is_some() && l.room == r.room && holds(l, r));
                let full = pipeline!(left.full_join(&right, |l| l.room, |r| r.room).on(|$l, $r| $condition));
                let ids = pipeline!(full.map(|(l, r)| (l.map(|l| l.id), r.map(|r| r.id))));
                assert_eq!(sorted(&ids), all, "{text}");

                let alone = pipeline!(left.anti_join(&right, |l| l.room, |r| r.room).on(|$l, $r| $condition));
                let expected = all.iter().filter(|(_, r)| r.is_none()).map(|(l, _)| l.unwrap());
                assert_eq!(sorted(&pipeline!(alone.map(|l| l.id))), Vec::from_iter(expected), "{text}");

                let pairs = pipeline!(left.cross_join(&right).filter(|($l, $r)| $condition));
                let expected = by_loops([&a, &b], holds).into_iter().filter_map(|(l, r)| l.zip(r));
                let ids = pipeline!(pairs.map(|(l, r)| (l.id, r.id)));
                assert_eq!(sorted(&ids), Vec::from_iter(expected), "{text}");
            })*};
        }
        check! {
            |l, r| l.from < r.from;
            |l, r| l.from >= r.to && l.id != r.id;
            |l, r| r.from <= l.from && l.from < r.to;
            |l, r| (l.from..=l.to).contains(&r.from);
            |l, r| l.from < r.to && l.to > r.from && l.level != r.level;
            |l, r| l.level <= r.level && l.limit > r.limit;
            |l, r| l.level > r.level && l.price <= r.price;
            |l, r| l.name.as_str() < r.name.as_str() && l.price > r.price;
            |l, r| l.limit == r.limit && l.from <= l.to;
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_column_string_compares_by_the_rules_of_sql() {
    let values = [None, Some(f64::NAN), Some(-0.0), Some(0.0), Some(2.0)];
    let rows = Vec::from_iter((0..40_usize).map(|id| (id, values[id % 5])));
    let [fast, plain] = [session(), reference_session()].map(|spark| {
        let rows = spark.create_dataset(&rows);
        let pairs = pipeline!(rows.cross_join(&rows).filter("_1._2 < _2._2"));
        sorted(&pipeline!(pairs.map(|(l, r)| (l.0, r.0))))
    });
    assert_eq!((fast.len(), &fast), (5 * 8 * 8, &plain));
}

/// Trying every pair would not end in time for any test run.
#[test]
fn billions_of_pairs_are_not_all_tried() {
    const ROWS: i64 = 300_000;
    let spark = session();
    let points = spark.range(0..ROWS);
    // The first span covers all others.
    let spans =
        pipeline!(spark.range(0..ROWS / 2).map(|n| (2 * n, if n == 0 { ROWS } else { 2 * n + 1 })));
    let inside = pipeline!(points.cross_join(&spans).on(|n, span| span.0 <= *n && *n < span.1));
    assert_eq!(inside.count().unwrap() as i64, ROWS + ROWS / 2 - 1);

    // Each span lies inside the one before, and only the first reaches these points.
    let nested =
        pipeline!(spark.range(0..ROWS / 2).map(|n| (-ROWS + n, if n == 0 { ROWS } else { -n })));
    let inside = pipeline!(points.cross_join(&nested).on(|n, span| span.0 <= *n && *n < span.1));
    assert_eq!(inside.count().unwrap() as i64, ROWS);

    for others in [spark.range(0..ROWS / 2), spark.range(0..2 * ROWS)] {
        let greatest = others.max().unwrap().unwrap();
        let below = pipeline!(points.semi_join(&others, |_| (), |_| ()).on(|n, other| n < other));
        assert_eq!(below.count().unwrap() as i64, greatest.min(ROWS));
    }
}

#[test]
fn a_term_that_has_effects_or_may_panic_sees_every_pair_that_reaches_it() {
    let spark = session();
    let (numbers, calls) = (spark.range(0..50), spark.long_accumulator("calls"));
    let counted = pipeline!(numbers.cross_join(&numbers).on(|a, b| {
        calls.add(1);
        a != b
    }));
    assert_eq!(pipeline!(counted.filter(|(a, b)| a < b).count()).unwrap(), 50 * 49 / 2);
    assert_eq!(calls.value(), 50 * 50);

    let dividing = pipeline!(
        numbers.semi_join(&numbers, |_| (), |_| ()).on(|a, b| a <= b && 1 / (b - 25) < 9)
    );
    assert!(dividing.count().unwrap_err().to_string().contains("divide by zero"));
}
