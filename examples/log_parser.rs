//! The paths that an access log has the most bytes of 404s for. Lines that do not parse are skipped.
//!
//! `cargo run --release --example log_parser [LOG]`

use sparkrs::prelude::*;

const SAMPLE: [&str; 5] = [
    r#"192.0.2.1 - - [01/Mar/2026:08:15:00 +0000] "GET /index.html HTTP/1.1" 200 5120"#,
    r#"192.0.2.7 - - [01/Mar/2026:08:15:02 +0000] "GET /old.css HTTP/1.1" 404 312"#,
    r#"192.0.2.7 - - [01/Mar/2026:08:15:03 +0000] "GET /favicon.ico HTTP/1.1" 404 290"#,
    "-- log rotated --",
    r#"192.0.2.9 - - [01/Mar/2026:08:16:40 +0000] "GET /old.css HTTP/1.1" 404 312"#,
];

#[derive(Debug, Clone, Encoder)]
struct Request {
    path: String,
    status: u16,
    bytes: u64,
}

fn parse(line: &str) -> Result<Request, Box<dyn std::error::Error>> {
    let mut parts = line.split('"').skip(1).map(str::split_whitespace);
    let path = parts.next().and_then(|mut request| request.nth(1)).ok_or("no request")?;
    let mut response = parts.next().ok_or("no response")?;
    let status = response.next().ok_or("no status")?.parse()?;
    let bytes = response.next().filter(|bytes| *bytes != "-").map_or(Ok(0), str::parse)?;
    Ok(Request { path: path.to_owned(), status, bytes })
}

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().app_name("log parser").get_or_create()?;
    let lines = match std::env::args().nth(1) {
        Some(path) => spark.read().text(&path)?,
        None => spark.create_dataset(SAMPLE),
    };
    pipeline!(
        lines
            .try_map(|line| parse(&line))
            .on_bad_row(BadRows::Skip)
            .filter(|r| r.status == 404)
            .group_by(|r| r.path)
            .agg(|path, r| row! { path, requests: count(), bytes: sum(r.bytes) })
            .sort_by(|r| desc(r.bytes))
            .show()
    )?;
    println!("Lines skipped: {}", spark.last_job().bad_rows);
    Ok(())
}
