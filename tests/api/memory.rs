//! Operators on more rows than their budget holds, and what is freed when.

use sparkrs::prelude::*;

use crate::support::{cramped_session, session};

/// Text that is ordered as `n` is, but only after a long common start, and does not compress.
fn long(n: i64) -> String {
    let noise =
        |at: i64| format!("{:016x}", (at + 1).wrapping_pow(7).wrapping_mul(0x2545_F491_4F6C_DD1D));
    format!("{n:0300}{}", String::from_iter((45 * n..45 * n + 45).map(noise)))
}

#[track_caller]
fn assert_spilled_within(spark: &Session, kibibytes: u64) {
    let job = spark.last_job();
    assert!(job.spilled_bytes > 0 && job.peak_memory <= kibibytes << 10, "{job:?}");
}

#[test]
fn what_a_flat_map_makes_of_one_row_waits_on_disk_for_map_partitions() {
    let spark = cramped_session("256KiB");
    let in_order = pipeline!(
        spark
            .parallelize([0], 1)
            .flat_map(|_| 0..400_000_i64)
            .map_partitions(|rows| [rows.eq(0..400_000)])
    );
    assert_eq!(in_order.collect().unwrap(), [true]);
    assert_spilled_within(&spark, 256);
}

#[test]
fn keys_that_differ_only_after_a_long_start_are_sorted_in_pieces() {
    let spark = cramped_session("4MiB");
    let rows = pipeline!(spark.parallelize(0..8000, 8).map(|n| (long(n * 7919 % 4000), n)));
    let mut expected = Vec::from_iter(0..8000);
    expected.sort_by_key(|n| n * 7919 % 4000);
    assert_eq!(pipeline!(rows.sort_by(|r| r.0).map(|r| r.1).collect()).unwrap(), expected);
    assert_spilled_within(&spark, 5 << 10);
}

#[test]
fn frames_of_any_width_go_through_a_group_of_long_values() {
    const ROWS: i64 = 2500;
    let spark = cramped_session("1MiB");
    let rows = pipeline!(spark.parallelize(0..ROWS, 4).map(|n| (n, long(n))));
    let found = pipeline!(rows.group_by(|_| 0).order_by(|r| r.0).window(|r| {
        let texts =
            [lead(r.1, 1500), min(r.1).rows(-2000..=0), first(r.1).range(700..), Some(max(r.1))];
        texts.map(|text| text.map(|text| text[..300].parse::<i64>().unwrap()))
    }));
    let inside = |n: i64| (n < ROWS).then_some(n);
    let expected = |n: i64| [inside(n + 1500), Some(0.max(n - 2000)), inside(n + 700), Some(n)];
    assert_eq!(found.collect().unwrap(), Vec::from_iter((0..ROWS).map(expected)));
    assert!(spark.last_job().spilled_bytes > 0);
}

#[test]
fn a_list_over_a_window_that_cannot_fit_is_an_error_at_its_line() {
    let groups = cramped_session("1MiB").range(0..150_000);
    let whole = pipeline!(groups.group_by(|_| 0).window(|n| collect_list(n).len()));
    let error = whole.collect().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert!(error.to_string().starts_with("collect_list at tests/api/memory.rs"), "{error}");
}

#[test]
fn a_loop_keeps_only_the_shuffles_that_a_later_job_can_get_to() {
    let spark = session();
    let (calls, mut rows) = (spark.long_accumulator("calls"), spark.range(0..50_000));
    let mut held = None;
    for round in 0..20 {
        rows = pipeline!(rows.map(|n| {
            calls.add(1);
            n + 1
        }));
        rows = rows.repartition(2);
        held = held.or((round == 5).then(|| pipeline!(rows.map(|n| n - 6))));
    }
    assert_eq!(rows.min().unwrap(), Some(20));
    assert!(spark.last_job().peak_memory < 5 * 8 * 50_000, "{:?}", spark.last_job());
    assert_eq!((rows.max().unwrap(), held.unwrap().max().unwrap()), (Some(50_019), Some(49_999)));
    assert_eq!(calls.value(), 20 * 50_000);
}

#[test]
fn a_file_of_long_rows_is_written_whole_under_a_low_limit() {
    fn line(letter: char) -> String {
        letter.to_string().repeat(1 << 20)
    }
    let (spark, folder) = (cramped_session("2MiB"), tempfile::tempdir().unwrap());
    let (table, make, letter) = (folder.path().join("table"), line, &&'x');
    let lines = pipeline!(spark.range(0..6).map(|_| String::from_iter([**letter].map(make))));
    lines.repartition(1).write().single_file().csv(&table).unwrap();
    let text = std::fs::read_to_string(table).unwrap();
    assert!(text.lines().skip(1).eq([&*line('x'); 6]));
}
