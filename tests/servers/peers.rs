//! Spark, DuckDB and Polars read what we write, and we read what they write.
//!
//! `peers.py` holds the same rows as this file, so that neither side is judged by its own output.

use std::collections::BTreeMap;
use std::fmt::Debug;

use sparkrs::prelude::*;

use crate::setting::{output_of, python, session};

#[derive(Debug, Clone, PartialEq, Encoder)]
enum Status {
    Open,
    Paid,
}

/// The types that every format holds.
#[derive(Debug, Clone, PartialEq, Encoder)]
pub struct Plain {
    id: i32,
    flag: bool,
    tiny: i8,
    small: i16,
    big: i64,
    count: u64,
    single: f32,
    double: Option<f64>,
    text: Option<String>,
    day: Option<Date>,
    at: Option<Timestamp>,
    price: Option<Decimal<12, 2>>,
    wide: Decimal<38, 10>,
    status: Status,
}

pub fn plain_rows() -> Vec<Plain> {
    let first = Plain {
        id: 1,
        flag: true,
        tiny: i8::MIN,
        small: i16::MIN,
        big: i64::MIN,
        count: i64::MAX as u64,
        single: 1.5,
        double: Some(0.1 + 0.2),
        text: Some("a, \"b\"\nc é😀\\".into()),
        day: Some(date!("2026-03-01")),
        at: Some(timestamp!("2026-03-01 08:15:00.123456")),
        price: "-9999999999.99".parse().ok(),
        wide: "1234567890123456789012345678.0123456789".parse().unwrap(),
        status: Status::Paid,
    };
    let second = Plain {
        id: 2,
        flag: false,
        double: Some(-1e300),
        text: Some(String::new()),
        day: Some(date!("1500-01-01")),
        at: Some(timestamp!("1899-12-31 23:59:59")),
        price: "0.05".parse().ok(),
        wide: Decimal::default(),
        status: Status::Open,
        ..first.clone()
    };
    let third = Plain {
        id: 3,
        double: None,
        text: None,
        day: None,
        at: None,
        price: None,
        ..first.clone()
    };
    vec![first, second, third]
}

#[derive(Debug, Clone, Encoder)]
struct InCsv {
    #[encoder(flatten)]
    plain: Plain,
    special: f64,
}

#[derive(Debug, Clone, Encoder)]
struct Point {
    x: i32,
    label: Option<String>,
}

#[derive(Debug, Clone, Encoder)]
struct InJson {
    #[encoder(flatten)]
    plain: Plain,
    list: Option<Vec<Option<i32>>>,
    point: Option<Point>,
}

#[derive(Debug, Clone, Encoder)]
struct InParquet {
    #[encoder(flatten)]
    json: InJson,
    special: f64,
    bytes: Vec<u8>,
    map: BTreeMap<String, Option<i64>>,
}

#[derive(Debug, Clone, Encoder)]
struct InFolders {
    id: i32,
    label: Option<String>,
    day: Date,
    at: Timestamp,
}

const LABELS: [&str; 9] = ["a/b", "../x", "50%", "%41", "k=v", "a b+c", "é😀", "*?[#'\"", "00501"];

/// Compares by `Debug`, under which NaN equals itself.
fn same<T: Encoder + Debug>(read: sparkrs::Result<Dataset<T>>, expected: &[T], what: &str) {
    let spelt = |rows: &[T]| {
        let mut lines = Vec::from_iter(rows.iter().map(|row| format!("{row:?}")));
        lines.sort();
        lines
    };
    assert_eq!(spelt(&read.unwrap().collect().unwrap()), spelt(expected), "{what}");
}

fn exchange_with(engine: &str) {
    let specials = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let csv =
        plain_rows().into_iter().zip(specials).map(|(plain, special)| InCsv { plain, special });
    let csv: Vec<_> = csv.collect();
    let lists = [Some(vec![Some(1), None]), Some(Vec::new()), None];
    let points =
        [Some(Point { x: 1, label: Some("p".into()) }), Some(Point { x: 2, label: None }), None];
    let json = plain_rows()
        .into_iter()
        .zip(lists)
        .zip(points)
        .map(|((plain, list), point)| InJson { plain, list, point });
    let json: Vec<_> = json.collect();
    let map = BTreeMap::from([("a".to_owned(), Some(1)), ("b".to_owned(), None)]);
    let in_parquet =
        |(json, special)| InParquet { json, special, bytes: vec![0, 255], map: map.clone() };
    let parquet: Vec<_> = json.iter().cloned().zip(specials).map(in_parquet).collect();
    let (day, at) = (date!("2026-03-01"), timestamp!("2026-03-01 08:15:00"));
    let labels = LABELS.iter().map(|&label| Some(label.to_owned())).chain([None]);
    let folders: Vec<_> =
        labels.zip(0..).map(|(label, id)| InFolders { id, label, day, at }).collect();

    let (spark, root) = (session(), tempfile::tempdir().unwrap());
    let path = |name: &str| root.path().join(name);
    spark.create_dataset(&csv).write().csv(path("ours/csv")).unwrap();
    spark.create_dataset(&csv).write().single_file().csv(path("ours/single.csv.gz")).unwrap();
    spark.create_dataset(&json).write().json(path("ours/json")).unwrap();
    spark.create_dataset(&parquet).write().parquet(path("ours/parquet")).unwrap();
    spark
        .create_dataset(&parquet)
        .write()
        .single_file()
        .parquet(path("ours/single.parquet"))
        .unwrap();
    let write = spark.create_dataset(&folders).write();
    write.partition_by(["label", "day", "at"]).parquet(path("ours/folders")).unwrap();

    output_of(python().arg("tests/servers/peers.py").arg(engine).arg(root.path()));

    same(spark.read().csv(path("theirs/csv")), &csv, "CSV");
    same(spark.read().json(path("theirs/json")), &json, "JSON");
    same(spark.read().parquet(path("theirs/parquet")), &parquet, "Parquet");
    same(spark.read().parquet(path("theirs/folders")), &folders, "folders");
}

#[test]
fn spark_reads_what_we_write_and_we_read_what_it_writes() {
    exchange_with("spark");
}

#[test]
fn duckdb_reads_what_we_write_and_we_read_what_it_writes() {
    exchange_with("duckdb");
}

#[test]
fn polars_reads_what_we_write_and_we_read_what_it_writes() {
    exchange_with("polars");
}
