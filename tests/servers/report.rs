//! The job report in headless Chromium: `chromium` on the `PATH`, or the program that `CHROMIUM` names.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use sparkrs::Result;
use sparkrs::prelude::*;

use crate::setting::output_of;

/// What `report.html` beside this file finds in a report.
#[derive(Debug, Deserialize)]
struct Seen {
    title: String,
    text: String,
    views: Vec<String>,
    foreign: usize,
    requests: usize,
    dead_links: usize,
    too_wide: bool,
    stages: usize,
    spans: usize,
    failed_spans: usize,
}

/// Opens the report in `folder` at `fragment`, and checks what holds for every page.
fn open(folder: &Path, fragment: &str) -> Seen {
    let (inspector, profile) = (folder.join("inspector.html"), tempfile::tempdir().unwrap());
    fs::write(&inspector, include_str!("report.html")).unwrap();
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    // SAFETY: `geteuid` only reads the process's user.
    if unsafe { libc::geteuid() } == 0 {
        // Chromium does not start as root without it.
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", profile.path().display()));
    chromium.args(["--allow-file-access-from-files", "--dump-dom"]);
    let dump = output_of(chromium.arg(format!("file://{}{fragment}", inspector.display())));
    let bytes = &dump[dump.find("<pre>").unwrap() + "<pre>".len()..dump.find("</pre>").unwrap()];
    let bytes = Vec::from_iter(bytes.split(',').map(|byte| byte.parse::<u8>().unwrap()));
    let seen: Seen = serde_json::from_slice(&bytes).unwrap();
    assert_eq!((seen.foreign, seen.requests, seen.dead_links, seen.too_wide), (0, 0, 0, false));
    seen
}

#[test]
fn users_text_stays_text() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let spark = Session::builder().app_name("</title><script>app()</script>").create()?;
    spark.report_to(folder.path().join("report.html"))?;
    let path = folder.path().join("<img src=x onerror=path()>.csv");
    fs::write(&path, "<script>,b\n1,2\n")?;
    let (rows, seen) =
        (spark.read().csv::<Row>(&path)?, spark.long_accumulator("<script>accumulator()</script>"));
    pipeline!(rows.foreach(|row| seen.add(row.len())))?;
    assert!(pipeline!(rows.foreach(|_| panic!("</pre><script>error()</script> &lt;"))).is_err());

    let first = open(folder.path(), "#job-1");
    assert_eq!(first.views, ["job-1"]);
    assert_eq!(first.title, "</title><script>app()</script> · sparkrs");
    for text in
        ["columns: <script>, b", "<script>accumulator()</script>", "<img src=x onerror=path()>"]
    {
        assert!(first.text.contains(text), "no {text} in {}", first.text);
    }
    let failed = open(folder.path(), "");
    assert_eq!((&*failed.views.join(" "), failed.failed_spans), ("job-2", 1));
    assert!(failed.text.contains("</pre><script>error()</script> &lt;"), "{}", failed.text);
    Ok(())
}

#[test]
fn ten_thousand_tasks_are_drawn() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let spark = Session::builder().master("local[2]").create()?;
    spark.report_to(folder.path().join("report.html"))?;
    assert_eq!(spark.parallelize(0..10_000, 10_000).repartition(3).count()?, 10_000);
    let seen = open(folder.path(), "#job-1-stage-1");
    assert_eq!((&*seen.views.join(" "), seen.stages), ("job-1", 2));
    assert!(seen.text.contains("10,000 tasks") && (4..2000).contains(&seen.spans), "{seen:?}");
    Ok(())
}
