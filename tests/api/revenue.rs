//! The main job: what it reads, what it skips, and how it fails.

use std::fs;
use std::path::Path;

use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use sparkrs::prelude::*;

use crate::support::{Order, orders, session};

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Revenue {
    region: String,
    revenue: f64,
    orders: u64,
}

fn large_paid(orders: &Dataset<Order>, floor: f64) -> Dataset<Order> {
    pipeline!(orders.filter(|o| o.status == "paid" && o.amount > floor))
}

fn by_region(orders: &Dataset<Order>) -> Dataset<Revenue> {
    pipeline!(
        orders
            .group_by(|o| o.region)
            .agg(|region, o| Revenue { region, revenue: sum(o.amount), orders: count() })
            .sort_by(|r| desc(r.revenue))
    )
}

/// Writes `rows` with another library, in row groups of `group_rows`.
pub fn write_row_groups<T: Encoder>(rows: &[T], path: &Path, group_rows: usize) {
    let batches = session().parallelize(rows, 1).collect_arrow().unwrap();
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)).build();
    let mut writer = ArrowWriter::try_new(
        fs::File::create(path).unwrap(),
        batches[0].schema(),
        Some(properties),
    )
    .unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.close().unwrap();
}

#[test]
fn three_columns_are_read_and_the_filter_is_pushed_across_functions() {
    let (spark, folder, rows) = (session(), tempfile::tempdir().unwrap(), orders(3000));
    let (parquet, csv) = (folder.path().join("parquet"), folder.path().join("csv"));
    spark.parallelize(&rows, 3).write().parquet(&parquet).unwrap();
    spark.parallelize(&rows, 3).write().csv(&csv).unwrap();
    let of_region = |region: &str| {
        let kept =
            rows.iter().filter(|o| o.region == region && o.status == "paid" && o.amount > 1000.0);
        Revenue {
            region: region.into(),
            revenue: kept.clone().map(|o| o.amount).sum(),
            orders: kept.count() as u64,
        }
    };
    let mut expected = ["north", "south", "east"].map(of_region);
    expected.sort_by(|a, b| b.revenue.total_cmp(&a.revenue));
    for orders in [spark.read().parquet(&parquet).unwrap(), spark.read().csv(&csv).unwrap()] {
        let report = by_region(&large_paid(&orders, 1000.0));
        let plan = report.explain_string();
        let (written, run) = plan.split_once("== As it runs ==").unwrap();
        assert!(run.contains("columns: region, status, amount (3 of 5)"), "{plan}");
        assert!(run.contains(r#"pushed filter: o.status == "paid" && o.amount > floor"#), "{plan}");
        assert!(!written.contains("pushed filter") && !plan.contains("1000"), "{plan}");
        assert_eq!(report.collect().unwrap(), expected);
    }
}

#[test]
fn row_groups_outside_a_range_of_order_ids_are_skipped() {
    let (spark, folder) = (session(), tempfile::tempdir().unwrap());
    let path = folder.path().join("orders.parquet");
    write_row_groups(&orders(10_000), &path, 1000);
    let (orders, from, to) = (spark.read().parquet::<Order>(&path).unwrap(), 2500, 4000);
    for range in [
        pipeline!(orders.filter(|o| o.order_id >= from && o.order_id < to)),
        pipeline!(orders.filter(|o| (from..to).contains(&o.order_id))),
    ] {
        assert_eq!(range.count().unwrap(), 1500);
        assert_eq!(spark.last_job().row_groups_skipped, 8);
    }
}

#[test]
fn each_failure_is_one_error_with_its_place_and_leaves_no_output() {
    let (spark, folder) = (session(), tempfile::tempdir().unwrap());
    let (input, output) = (folder.path().join("orders.csv"), folder.path().join("out/revenue"));
    let fails = |job: &dyn Fn(Dataset<Order>) -> Dataset<Revenue>, kind, parts: &[&str]| {
        let outcome =
            spark.read().csv(&input).and_then(|orders| job(orders).write().parquet(&output));
        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
        assert_eq!(fs::read_dir(folder.path().join("out")).map_or(0, Iterator::count), 0);
    };
    let report = |orders| by_region(&orders);
    fails(&report, ErrorKind::NotFound, &["orders.csv"]);

    fs::write(&input, "order_id,region,status,amout,note\n1,north,paid,5,\n").unwrap();
    fails(&report, ErrorKind::Schema, &["orders.csv", "`amount`", "amout"]);

    fs::write(&input, "order_id,region,status,amount,note\n1,north,paid,5,\n2,east,paid,lots,\n")
        .unwrap();
    fails(&report, ErrorKind::BadRow, &["orders.csv", "line 3", "amount", "lots"]);

    fs::write(&input, "order_id,region,status,amount,note\n1,north,paid,5,a\n2,east,paid,6,\n")
        .unwrap();
    let place = format!("in `map` at {}:{}", file!(), line!() + 2);
    #[rustfmt::skip]
    let panicking = |orders: Dataset<Order>| pipeline!(orders.map(|o| Revenue { region: o.note.unwrap(), revenue: 0.0, orders: 1 }));
    fails(&panicking, ErrorKind::TaskFailed, &["on a `None` value", &place]);
}

#[test]
fn a_count_reads_no_page() {
    let (spark, folder) = (session(), tempfile::tempdir().unwrap());
    let path = folder.path().join("orders.parquet");
    write_row_groups(&orders(10_000), &path, 10_000);
    let mut bytes = fs::read(&path).unwrap();
    let pages = 4..bytes.len() / 2;
    bytes[pages].fill(0xFF);
    fs::write(&path, bytes).unwrap();
    let orders = spark.read().parquet::<Order>(&path).unwrap();
    assert_eq!(pipeline!(orders.map(|o| o.order_id).count()).unwrap(), 10_000);
    assert!(orders.collect().is_err());
}
