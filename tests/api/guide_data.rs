//! The retail and flight files of *Spark: The Definitive Guide*, read to their known totals.

use std::collections::HashSet;
use std::path::PathBuf;

use sparkrs::prelude::*;

use crate::samples::{Samples, assert_fails};

fn guide(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SPARKRS_CORPUS").unwrap()).join("spark-guide").join(path)
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Line {
    invoice_no: String,
    description: Option<String>,
    quantity: i64,
    invoice_date: Timestamp,
    unit_price: Decimal<10, 2>,
    customer_id: Option<i32>,
    country: String,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Flights {
    dest_country_name: String,
    origin_country_name: String,
    count: i64,
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn the_retail_files_have_their_totals() {
    let spark = Samples::new().spark;
    let lines = spark.read().csv::<Line>(guide("retail-data/by-day")).unwrap().collect().unwrap();
    let distinct = |key: fn(&Line) -> &str| lines.iter().map(key).collect::<HashSet<_>>().len();
    let count = |test: fn(&&Line) -> bool| lines.iter().filter(test).count();
    assert_eq!(
        (lines.len(), distinct(|l| &l.invoice_no), distinct(|l| &l.country)),
        (42_481, 2025, 24)
    );
    assert_eq!(
        (count(|l| l.customer_id.is_none()), count(|l| l.description.is_none())),
        (15_631, 125)
    );
    assert_eq!(lines.iter().map(|line| line.quantity).sum::<i64>(), 342_228);
    let revenue = lines.iter().fold(dec!(0), |sum, line| sum + line.unit_price * line.quantity);
    assert_eq!(revenue, dec!(748957.02));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn the_flights_of_2010_are_the_same_in_csv_and_json() {
    let spark = Samples::new().spark;
    let csv = spark
        .read()
        .csv::<Flights>(guide("flight-data/csv/2010-summary.csv"))
        .unwrap()
        .collect()
        .unwrap();
    assert_eq!((csv.len(), csv.iter().map(|flights| flights.count).sum()), (255, 422_269_i64));
    let json = spark.read().json::<Flights>(guide("flight-data/json/2010-summary.json"));
    assert_eq!(json.unwrap().collect().unwrap(), csv);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn unquoted_commas_in_the_hive_table_make_bad_rows() {
    let spark = Samples::new().spark;
    let count = |policy| {
        spark
            .read()
            .header(false)
            .on_bad_row(policy)
            .csv::<Flights>(guide("flight-data-hive"))?
            .count()
    };
    assert_fails(count(BadRows::Fail), &["expected 3 fields", "found 5"]);
    assert_eq!((count(BadRows::Skip).unwrap(), spark.last_job().bad_rows), (254, 2));
}
