//! What the job report says of a program's jobs.

use std::fs;
use std::time::Duration;

use sparkrs::Result;
use sparkrs::prelude::*;
use tempfile::TempDir;

use crate::killed_writer::this_test_again;
use crate::support::{cramped_session, orders, session};

struct Report(TempDir);

impl Report {
    fn of(spark: &Session) -> Self {
        let report = Self(tempfile::tempdir().unwrap());
        spark.report_to(report.0.path().join("new/report.html")).unwrap();
        report
    }

    fn html(&self) -> String {
        fs::read_to_string(self.0.path().join("new/report.html")).unwrap()
    }

    /// The HTML of one job, or of the totals.
    fn view(&self, id: &str) -> String {
        let html = self.html();
        let (_, view) = html.split_once(&format!(r#" id="{id}">"#)).expect("the view is there");
        view[..view.find("</section>").unwrap()].to_owned()
    }
}

/// Checks that the words of `html`, with a space for each tag, hold each of `phrases`.
#[track_caller]
fn assert_says(html: &str, phrases: &[&str]) {
    let text = html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let text = Vec::from_iter(text.flat_map(str::split_whitespace)).join(" ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
}

#[test]
fn operators_have_their_lines_and_rows_and_stages_their_edges() -> Result<()> {
    let spark = session();
    let (report, line) = (Report::of(&spark), line!() + 1);
    let doubled = pipeline!(spark.parallelize(0..1500, 4).flat_map(|n| [n, n])).repartition(3);
    let other = spark.parallelize(0..7, 2).repartition(1);
    assert_eq!(doubled.union(&other).collect()?.len(), 3007);
    let job = report.view("job-1");
    let (source, flat_map) = (
        format!("parallelize {}:{line} 1,500 ", file!()),
        format!("flat_map {}:{line} 3,000 ", file!()),
    );
    assert_says(&job, &["Job 1 collect succeeded", "stages 3 tasks 10", &source, &flat_map]);
    assert_eq!(job.matches(r#"class="edge""#).count(), 2);

    doubled.collect()?;
    assert_says(&report.view("job-2"), &["stages 1 ", "reads what an earlier job shuffled 3,000"]);
    Ok(())
}

#[test]
fn a_failed_job_shows_its_error_and_the_tasks_that_ran() {
    let spark = Session::builder().master("local[1,2]").create().unwrap();
    let report = Report::of(&spark);
    assert!(pipeline!(spark.parallelize(1..=8, 4).map(|x| 1 / (x - 5)).collect()).is_err());
    let phrases = [
        "collect failed",
        "Task 2 in stage 0.0 failed 2 times: attempt to divide by zero",
        "Stage 0 2 of 4 tasks",
        "2 failed attempts",
        "attempt 2, failed",
    ];
    assert_says(&report.view("job-1"), &phrases);
}

#[test]
fn retries_and_skew_are_pointed_out() -> Result<()> {
    let spark = Session::builder().master("local[2,2]").create()?;
    let report = Report::of(&spark);
    let numbers = pipeline!(spark.range(0..105).partition_with(6, |n| (*n as usize).min(5)));
    pipeline!(numbers.foreach(|n| {
        assert!(n != 1 || TaskContext::current().attempt() > 0);
        std::thread::sleep(Duration::from_millis(if n < 5 { 0 } else { 5 }));
    }))?;
    let phrases = [
        "Stage 1 is skewed. Partition 5 took",
        "It had 100 rows, against 1.",
        "Stage 1 ran tasks again after 1 failed attempt.",
    ];
    assert_says(&report.view("job-1"), &phrases);
    Ok(())
}

#[test]
fn spills_caches_and_accumulators_are_shown() -> Result<()> {
    let spark = cramped_session("64KiB");
    let (report, seen) = (Report::of(&spark), spark.long_accumulator("seen"));
    seen.add(5);
    let numbers = pipeline!(spark.parallelize(0..50_000_i64, 2).map(|n| {
        seen.add(1);
        n
    }));
    numbers.persist(StorageLevel::DiskOnly).count()?;
    assert_says(
        &report.view("job-1"),
        &["Stage 0 spilled", "DiskOnly 0 2 of 2 0 B", "seen 5 50005"],
    );
    numbers.count()?;
    assert_says(&report.view("job-2"), &["not run", "cached 50,000", "DiskOnly 2 2 of 2"]);
    assert!(!report.view("job-2").contains("Accumulators"));
    Ok(())
}

#[test]
fn captured_values_and_rows_stay_out() -> Result<()> {
    let (spark, folder) = (session(), tempfile::tempdir()?);
    let (report, path) = (Report::of(&spark), folder.path().join("orders"));
    spark.create_dataset(orders(20)).write().parquet(&path)?;
    let (secret, notes) = (String::from("hunter2"), spark.collection_accumulator("notes"));
    let shared = spark.broadcast(secret.clone());
    let orders = spark.read().parquet::<crate::support::Order>(&path)?;
    pipeline!(
        orders
            .filter(|o| o.region != secret)
            .filter("status != :secret")
            .join(&spark.create_dataset([(0_i64, "hunter2")]), |o| o.order_id, |s| s.0)
            .foreach(|(_, s)| notes.add(s.1 + &shared))
    )?;
    assert_says(&report.view("job-2"), &["o.region != secret", "notes a list of 0 a list of 1"]);
    assert!(!report.html().contains("hunter2"));
    Ok(())
}

#[test]
fn of_many_jobs_the_first_the_last_and_the_odd_ones_are_described() -> Result<()> {
    let spark = session();
    let report = Report::of(&spark);
    for round in 1..=500 {
        let outcome = pipeline!(spark.range(0..1).foreach(|_| assert!(round != 300)));
        assert_eq!(outcome.is_err(), round == 300);
    }
    let html = report.html();
    assert!(html.matches("<section").count() < 50);
    assert_eq!(html.matches("</html>").count(), 1);
    for (view, words) in [("job-1", "succeeded"), ("job-300", "failed"), ("job-500", "Job 500")] {
        assert_says(&report.view(view), &[words]);
    }
    assert_says(&report.view("actions"), &["foreach", " 500 1 "]);
    Ok(())
}

#[test]
fn a_huge_job_gives_a_small_page() -> Result<()> {
    let spark = session();
    let report = Report::of(&spark);
    let mut numbers = spark.parallelize(0..10_000, 10_000).repartition(1);
    for _ in 0..150 {
        numbers = numbers.limit(5).repartition(1);
    }
    for _ in 0..1000 {
        numbers = pipeline!(numbers.map(|n| n + 1));
    }
    numbers.collect()?;
    assert_says(
        &report.view("job-1"),
        &["10,000 tasks", "the slowest of", "901 quicker operators"],
    );
    assert!(report.html().len() < 600_000, "{} bytes", report.html().len());
    Ok(())
}

#[test]
fn a_report_replaces_only_a_report() -> Result<()> {
    let (spark, folder) = (session(), tempfile::tempdir()?);
    let (page, data) = (folder.path().join("report.html"), folder.path().join("orders.csv"));
    spark.report_to(&page)?;
    spark.range(0..1).count()?;
    spark.report_to(&page)?;
    assert_says(&fs::read_to_string(&page)?, &["No job has ended."]);
    fs::write(&data, "id\n1\n")?;
    for taken in [&data, folder.path()] {
        let error = spark.report_to(taken).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::AlreadyExists);
        assert!(error.to_string().contains(&*taken.to_string_lossy()), "{error}");
    }
    assert_eq!(fs::read_to_string(&data)?, "id\n1\n");
    Ok(())
}

#[test]
fn the_variable_gives_all_sessions_one_report() -> Result<()> {
    if std::env::var_os("SPARKRS_TEST_REPORTING").is_some() {
        session().range(0..1).count()?;
        session().range(0..1).collect()?;
        // No destructor runs, and none is needed.
        std::process::exit(0);
    }
    let folder = tempfile::tempdir()?;
    let child = this_test_again()
        .envs([("SPARKRS_TEST_REPORTING", "1"), ("SPARKRS_REPORT", "report.html")])
        .current_dir(folder.path())
        .output()?;
    assert!(child.status.success(), "{child:?}");
    let html = fs::read_to_string(folder.path().join("report.html"))?;
    assert_says(&html, &["Job 1 count succeeded", "Job 2 collect succeeded"]);
    Ok(())
}
