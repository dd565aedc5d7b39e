//! What a file's dictionaries and statistics let a job skip changes no result.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::revenue::write_row_groups;
use crate::samples::{Samples, assert_fails};
use crate::support::{builder, each, local_session, reference_session, seeded, session};

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Visit {
    id: i32,
    path: String,
    tag: Option<String>,
    day: Option<Date>,
    price: Decimal<20, 2>,
    level: f64,
    paid: bool,
}

/// Hundreds of rows that share a few texts.
fn visits() -> impl Strategy<Value = Vec<Visit>> {
    let paths = prop::collection::vec("([abé]{0,3}/){0,4}(x{70})?", 1..6);
    let picks = prop::collection::vec((any::<i32>(), 0..12_usize), 1..900);
    (paths, picks).prop_map(|(paths, picks)| {
        let visit = |(id, pick): (i32, usize)| Visit {
            id,
            path: paths[pick % paths.len()].clone(),
            tag: paths.get(pick).cloned(),
            day: (pick == 0).then(|| date!("2026-03-01").add_days(id % 9000)),
            price: (dec!(0.01) * i64::from(id)).round(),
            level: if id % 100 == 0 { f64::NAN } else { id.into() },
            paid: pick < 3,
        };
        picks.into_iter().map(visit).collect()
    })
}

/// Holds `results` to those without optimising, on files of two row groups or more.
fn agree(cases: u32, results: impl Fn(&Dataset<Visit>) -> Vec<String>) {
    let (samples, sessions) = (Samples::new(), [session(), reference_session()]);
    let outcome = TestRunner::new(seeded(cases)).run(&visits(), |rows| {
        let path = samples.path("visits.parquet");
        write_row_groups(&rows, &path, rows.len() / 2 + 1);
        let [fast, plain] = sessions.each_ref().map(|spark| results(&read(spark, &path)));
        fast.iter().zip(&plain).for_each(|(fast, plain)| assert_eq!(fast, plain));
        Ok(())
    });
    outcome.unwrap();
}

fn read<T: Encoder>(spark: &Session, path: &Path) -> Dataset<T> {
    spark.read().parquet(path).unwrap()
}

#[test]
fn a_closure_of_one_text_gives_each_row_its_own_results() {
    agree(12, |rows| {
        each! { rows:
            [.map(|v| v.path.len()).collect()]
            [.map(|v| v.path.len()).sum()]
            [.map(|v| (v.id, v.path.to_uppercase(), v.path.find('é'))).collect()]
            [.map(|v| (v.id, v.path.trim_end_matches('/').to_owned())).filter(|v| v.1.len() % 2 == 0).collect()]
            [.filter_map(|v| v.path.find('b')).collect()]
            [.flat_map(|v| v.path.split('/')).collect()]
            [.flat_map(|v| v.path.bytes()).collect()]
            [.flat_map(|v| v.path.len()..).take(5)]
            [.map(|v| v.path.repeat(1000)).map(|long| long.len()).collect()]
            [.group_by(|v| v.path.replace('a', "b")).count().sort_by(|pair| pair).collect()]
        }
    });
}

#[test]
fn a_closure_of_a_few_values_gives_each_row_its_own_results() {
    agree(12, |rows| {
        each! { rows:
            [.map(|v| (v.id, v.tag.as_ref().map(|tag| tag.to_uppercase()))).collect()]
            [.map(|v| format!("{}{:?}{}", v.path, v.tag, v.paid)).collect()]
            [.filter(|v| v.tag.as_deref().unwrap_or("a").len() + v.path.len() > 3).map(|v| v.id).collect()]
            [.flat_map(|v| v.tag.iter().flat_map(|tag| tag.split('/'))).collect()]
            [.map(|v| (v.id % 3, v.day.map(|_| i64::MIN))).coalesce(1).map(|v| format!("{v:?}")).collect()]
            [.map(|v| if v.paid { i64::MIN } else { i64::MAX }).coalesce(1).map(|n| n.to_string()).collect()]
            [.map(|v| v.day.map(|day| day.to_string())).collect()]
            [.map(|v| (v.id, v.day.map(|_| v.id.to_string()))).coalesce(1).map(|v| (v.0, v.1.unwrap_or("none".to_owned()))).collect()]
            [.filter_map(|v| Some(format!("{}{}", v.tag?, v.path))).collect()]
            [.map(|v| (v.id, v.path.len() + 1)).filter(|v| v.1 % 3 > 0).filter_map(|v| v.1.checked_sub(4)).collect()]
        }
    });
}

#[test]
fn an_entry_that_no_row_uses_is_never_given_to_a_closure() {
    let (samples, texts) = (Samples::new(), ["", "a", "bc"].map(str::to_owned));
    let path = samples.path("texts.parquet");
    write_row_groups(&Vec::from_iter((0..600).map(|n| (n, texts[n % 3].clone()))), &path, 600);
    let rows = read::<(usize, String)>(&samples.spark, &path);
    let shares = |rows: &Dataset<(usize, String)>| pipeline!(rows.map(|row| 6 / row.1.len()).sum());
    assert_eq!(shares(&pipeline!(rows.filter(|row| !row.1.is_empty()))).unwrap(), 200 * 9);
    assert_fails(shares(&rows), &["divide by zero"]);
}

#[test]
fn coded_texts_sort_and_rank_as_plain_ones_do() {
    agree(12, |rows| {
        let mut expected = rows.collect().unwrap();
        expected.sort_by(|a, b| b.tag.cmp(&a.tag).then(a.path.cmp(&b.path)));
        let sorted = pipeline!(rows.sort_by(|v| (desc(v.tag), v.path)).map(|v| v.id).collect());
        assert_eq!(sorted.unwrap(), Vec::from_iter(expected.iter().map(|visit| visit.id)));
        let least = pipeline!(rows.agg(|v| (min(v.path), max(v.tag), count())).single()).unwrap();
        assert_eq!(least.0.as_ref(), expected.iter().map(|visit| &visit.path).min());
        assert_eq!(least.1, expected[0].tag);
        each! { rows:
            [.group_by(|v| v.path).order_by(|v| v.tag).window(|v| (v.id, rank())).sort_by(|r| r).collect()]
            [.group_by(|v| v.id % 3).agg(|key, v| (key, max_by(v.id, v.path), min(v.tag))).sort_by(|r| r).collect()]
        }
    });
}

#[test]
fn extremes_from_statistics_are_those_of_the_rows() {
    agree(18, |rows| {
        each! { rows:
            [.map(|v| v.id).max()]
            [.map(|v| v.path).max()]
            [.map(|v| v.day).min()]
            [.map(|v| v.level).max()]
            [.map(|v| (v.day, v.id)).max()]
            [.map(|v| v.id % 10).max()]
            [.filter(|v| v.id % 2 == 0).map(|v| v.id).min()]
            [.filter(|v| v.id > 0).map(|v| v.id).min()]
            [.agg(|v| (min(v.id), max(v.day), min(v.tag), max(v.price))).collect()]
            [.agg(|v| (max(v.id), count())).collect()]
            [.agg(|v| max_by(v.price, v.path)).collect()]
            [.agg("min(price)", "max(tag)").collect()]
        }
    });
}

#[test]
fn statistics_save_reading_but_hide_no_null_and_fill_no_cache() {
    let samples = Samples::new();
    let (spark, path) = (&samples.spark, samples.path("numbers.parquet"));
    write_row_groups(&Vec::from_iter((0..100).map(|n| (n, (n != 50).then_some(n)))), &path, 25);
    let numbers = read::<(i64, Option<i32>)>(spark, &path);
    assert_eq!(
        pipeline!(numbers.agg(|n| (max(n.0), min(n.1))).single()).unwrap(),
        (Some(99), Some(0))
    );
    assert_eq!(spark.last_job().row_groups_skipped, 4);
    assert_fails(
        pipeline!(read::<(i64, i32)>(spark, &path).map(|n| n.1).max()),
        &["row 51", "null"],
    );

    let cached = pipeline!(numbers.map(|n| n.0)).cache();
    assert_eq!((cached.max().unwrap(), cached.count().unwrap()), (Some(99), 100));
}

#[test]
fn statistics_that_are_marked_as_only_bounds_are_not_taken_for_values() {
    let samples = Samples::new();
    let path = samples.path("bounds.parquet");
    write_row_groups(&[(1_i32, 1_i32), (5, 6)], &path, 2);
    // In Thrift: `max_value` 5, `min_value` 1, and the header of a true `is_max_value_exact`.
    let (exact, loose) =
        ([4, 5, 0, 0, 0, 0x18, 4, 1, 0, 0, 0, 0x11], [4, 99, 0, 0, 0, 0x18, 4, 1, 0, 0, 0, 0x12]);
    let mut file = std::fs::read(&path).unwrap();
    let at = file.array_windows().rposition(|bytes| *bytes == exact).unwrap();
    file[at..at + loose.len()].copy_from_slice(&loose);
    let rows = read::<(i32, i32)>(&samples.spark, &samples.file("bounds.parquet", file));
    assert_eq!(pipeline!(rows.map(|row| row.0).max()).unwrap(), Some(5));
    assert_eq!(pipeline!(rows.map(|row| row.1).max()).unwrap(), Some(6));
    assert_eq!(samples.spark.last_job().row_groups_skipped, 1);
}

#[test]
fn long_results_of_one_entry_count_for_every_row() {
    let samples = Samples::new();
    let path = samples.path("same.parquet");
    write_row_groups(&vec![(1, "text".to_owned()); 2000], &path, 2000);
    let rows = read::<(i32, String)>(&builder().max_result_size("1MiB").create().unwrap(), &path);
    assert_fails(pipeline!(rows.map(|row| row.1.repeat(1000)).collect()), &["max_result_size"]);
}

#[test]
fn closures_of_numbers_give_what_they_give_row_by_row() {
    agree(8, |rows| {
        each! { rows:
            [.map(|v| (v.id, v.day.map(|day| day.year()), (v.level.floor(), v.price, !v.paid))).collect()]
            [.map(|v| (v.id / 2, v.day.is_some().then_some(v.price), ())).map(|r| r.1).collect()]
            [.filter(|v| v.level < f64::from(v.id) + 1.0 && v.day.is_none() != v.paid).count()]
            [.group_by(|v| (v.day.is_some(), v.id % 2))
                .agg(|key, v| (key, count_if(v.level > 0.0), sum(if v.paid { v.id / 9 } else { 0 })))
                .sort_by(|g| g.0)
                .collect()]
        }
    });
}

#[test]
fn fields_of_an_optional_side_keep_their_nulls() {
    agree(8, |rows| {
        let few = pipeline!(rows.limit(5));
        let pairs = pipeline!(rows.limit(40).full_join(&few, |v| v.id % 7, |v| v.id % 9));
        let sorted =
            pipeline!(pairs.sort_by(|(a, b)| (a.as_ref().map(|a| a.id), b.as_ref().map(|b| b.id))));
        each! { sorted:
            [.map(|(a, b)| (a.map(|a| a.price), b.map(|b| b.path))).collect()]
            [.map(|(a, b)| (a.and_then(|a| a.tag), b.as_ref().map(|b| b.path.clone()), b.map(|b| b.id / 2))).collect()]
            [.filter(|(_, b)| b.as_ref().is_none_or(|b| b.paid)).map(|(_, b)| b.map(|b| b.path)).collect()]
            [.map(|(_, b)| (b.map(|b| b.path), 1)).filter(|r| r.0.as_ref().is_none_or(|path| path.len() != 2)).collect()]
            [.map(|(_, b)| b.map(|b| b.path)).map(|path| (path.as_ref().map(String::len), path)).collect()]
            [.map(|(_, b)| row! { id: b.map(|b| b.id) }).filter(|r| r.id < Some(0)).count()]
            [.map(|(_, b)| b.map(|b| b.id)).max()]
            [.map(|(_, b)| b.map(|b| (b.tag, 0).0).unwrap_or_default()).collect()]
            [.group_by(|(_, b)| b.as_ref().map(|b| b.paid)).count().sort_by(|g| g.0).collect()]
            [.map(|(a, b)| a.map(|a| (a.id, b.map(|b| b.id)))).collect()]
        }
    });
}

#[test]
fn the_first_ranks_are_those_of_all_rows() {
    agree(10, |rows| {
        each! { rows:
            [.group_by(|v| v.paid).order_by(|v| v.id / 1000).window(|v| (row_number(), v.paid, v.id))
                .filter(|r| r.0 <= 3).sort_by(|r| r).collect()]
            [.group_by(|v| v.tag).order_by(|v| (desc(v.day), v.id % 3)).window(|v| (v.id, rank(), row_number()))
                .filter(|r| r.1 < 5 && r.2 > 1).map(|r| r.0).sort_by(|id| id).collect()]
            [.group_by(|v| v.id % 3).order_by(|v| desc(v.path)).window(|v| (v.id, dense_rank()))
                .filter(|r| r.1 == 2).sort_by(|r| r).collect()]
            [.group_by(|_| ()).order_by(|v| v.id % 40).window(|v| (v.id, dense_rank(), rank()))
                .filter(|r| r.1 <= 3 && r.2 <= 30).sort_by(|r| r).collect()]
            [.group_by(|v| v.paid).order_by(|v| desc(v.level)).window(|v| (v.id, rank(), lead(v.id, 9)))
                .filter(|r| r.1 == 1).sort_by(|r| r).collect()]
            [.group_by(|v| v.paid).order_by(|v| v.price).window(|v| (v.id, row_number()))
                .filter(|r| r.1 != 2).count()]
        }
    });
}

#[test]
fn rows_that_cannot_be_among_the_first_are_not_shuffled() {
    let spark = session();
    let groups =
        pipeline!(spark.range(0..100_000).group_by(|n| n % 5).order_by(|n| n * 7919 % 100_003));
    let first = pipeline!(groups.window(|n| (n, row_number())).filter(|r| r.1 <= 2));
    assert_eq!(first.count().unwrap(), 10);
    assert!(spark.last_job().shuffle_bytes < 50_000);
}

#[test]
fn a_blank_that_allocates_is_dropped() {
    use std::collections::HashSet;
    use std::hash::{BuildHasher, DefaultHasher};
    use std::sync::{Arc, LazyLock};

    static SEED: LazyLock<Arc<()>> = LazyLock::new(Arc::default);
    #[derive(Clone)]
    struct Seeded(#[allow(dead_code, reason = "it is only counted")] Arc<()>);
    impl Default for Seeded {
        fn default() -> Self {
            Self(Arc::clone(&SEED))
        }
    }
    impl BuildHasher for Seeded {
        type Hasher = DefaultHasher;
        fn build_hasher(&self) -> DefaultHasher {
            DefaultHasher::new()
        }
    }
    let rows =
        local_session().parallelize((0..50_i64).map(|n| (n, HashSet::<i64, Seeded>::default())), 2);
    let before = Arc::strong_count(&SEED);
    assert_eq!(pipeline!(rows.filter(|row| row.0 % 2 == 0).count()).unwrap(), 25);
    assert_eq!(Arc::strong_count(&SEED), before);
}

#[test]
fn runs_of_one_group_are_added_in_their_order() {
    let values = Vec::from_iter((0..3000).map(|n| (n / 700 % 3, 1.1_f64.powi(n % 300 - 150))));
    let rows = session().parallelize(&values, 1);
    let totals = pipeline!(rows.group_by(|r| r.0).agg(|key, r| (key, sum(r.1), min(r.1), count())));
    let expected = (0..3).map(|key| {
        let own = || values.iter().filter(|r| r.0 == key).map(|r| r.1);
        (key, own().sum::<f64>(), own().fold(f64::MAX, f64::min), own().count() as u64)
    });
    assert_eq!(pipeline!(totals.sort_by(|g| g.0).collect()).unwrap(), Vec::from_iter(expected));
}

#[test]
#[allow(clippy::nonminimal_bool, reason = "the macro has to see through each negation")]
fn a_flag_alone_is_a_test() {
    agree(8, |rows| {
        each! { rows:
            [.filter(|v| v.paid).map(|v| v.id).collect()]
            [.filter(|v| !v.paid && v.id > 0).map(|v| v.id).collect()]
            [.filter(|v| !!v.paid).count()]
            [.map(|v| (v.paid, v.id)).filter(|&(paid, _)| paid).collect()]
            [.map(|v| v.paid).filter(|paid| !paid).count()]
        }
    });
}

#[test]
fn values_that_keep_being_replaced_end_as_the_last_ones() {
    const GROUPS: i64 = 9001;
    // The last rows mostly lose, and so end a time in which most have won.
    let rank = |n: i64| if n < 150_000 || n % 50 == 0 { n } else { 0 };
    let rows =
        Vec::from_iter((0..160_000).map(|n| (n * 7919 % GROUPS, rank(n), format!("{n:0100}"))));
    let mut expected =
        Vec::from_iter((0..GROUPS).map(|key| (key, -1, String::new(), String::new())));
    for (key, rank, text) in &rows {
        let own = &mut expected[*key as usize];
        own.3.clone_from(text);
        if *rank > own.1 {
            (own.1, own.2) = (*rank, text.clone());
        }
    }
    let groups = pipeline!(session().parallelize(&rows, 1).group_by(|r| r.0));
    let found = pipeline!(
        groups.agg(|key, r| (key, max(r.1), max_by(r.2, r.1), last(r.2))).sort_by(|g| g.0)
    );
    assert!(found.collect().unwrap() == expected);
}

#[test]
fn a_large_table_finds_its_keys_among_many_that_it_lacks() {
    let spark = session();
    let built = pipeline!(spark.range(0..40_000).map(|n| (n << 40) + 1));
    for step in [1, 9] {
        let streamed = pipeline!(spark.range(0..90_000).map(|n| (n, i64::from(n % step == 0))));
        let pairs = pipeline!(streamed.join(&built, |s| (s.0 << 40) + s.1, |key| key));
        let expected: i64 = (0..40_000).step_by(step as usize).sum();
        assert_eq!(pipeline!(pairs.map(|(_, key)| key >> 40).sum()).unwrap(), expected);
    }
}

#[test]
fn a_tuple_of_an_optional_side_is_there_though_none_of_it_is_read() {
    let spark = session();
    let right = pipeline!(spark.range(0..2).map(|n| (n, (n, n))));
    let spans =
        pipeline!(spark.range(0..3).left_join(&right, |a| a, |b| b.0).map(|(_, b)| b.map(|b| b.1)));
    assert_rows_eq!(pipeline!(spans.map(|span| span.is_some())), [true, true, false]);
}
