//! DuckDB reads the retail example's report, and computes the same one from the same files.

use crate::setting::{output_of, python};

const QUERIES: &str = r#"
import sys, duckdb
sales, report = sys.argv[1:]
print(duckdb.execute("SELECT country, revenue, sales FROM read_parquet(?)", [report + "/*.parquet"]).fetchall())
print(duckdb.execute("""
    SELECT Country, sum(UnitPrice * Quantity) AS revenue, count(*)
    FROM read_csv(?, types = {'UnitPrice': 'DECIMAL(10, 2)', 'InvoiceNo': 'VARCHAR'})
    WHERE Quantity > 0 GROUP BY 1 ORDER BY 2 DESC""", [sales + "/*.csv"]).fetchall())
"#;

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn duckdb_reads_the_retail_report_to_the_values_that_it_computes() {
    let sales = std::env::var("SPARKRS_CORPUS").unwrap() + "/spark-guide/retail-data/by-day";
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report");
    output_of(crate::examples::example("retail").arg(&sales).arg(&report));
    let printed = output_of(python().args(["-c", QUERIES, &sales]).arg(&report));
    let (ours, theirs) = printed.trim_end().split_once('\n').unwrap();
    assert!(
        ours.starts_with("[('United Kingdom', Decimal('748268.98'), 39425), ('Germany'"),
        "{ours}"
    );
    assert_eq!(ours, theirs);
}
