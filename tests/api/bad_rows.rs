//! The policies for rows that cannot be read.

use sparkrs::prelude::*;

use crate::samples::{Samples, assert_fails};

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Item {
    id: i32,
    price: f64,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Kept {
    text: String,
    file: String,
    line: u64,
    reason: String,
}

const CSV: &str = "id,price\r\n1,1.5\r\n2,\"fr\nee\"\r\n3\r\n4,2.5\r\n";
const JSON: &str = "{\"id\":1,\"price\":1.5}\n{\"id\":2,\"price\":\"free\"}\n\n{\"id\":3\n{\"id\":4,\"price\":2.5}";

fn read(samples: &Samples, text: &str, policy: BadRows) -> Dataset<Item> {
    let (reader, path) = (samples.spark.read().on_bad_row(policy), samples.file("items", text));
    if text.starts_with('{') { reader.json(path) } else { reader.csv(path) }.unwrap()
}

fn quarantined(samples: &Samples, name: &str) -> Vec<Kept> {
    samples.spark.read().json(samples.path(name)).unwrap().collect().unwrap()
}

#[test]
fn fail_reports_the_first_bad_row() {
    let samples = Samples::new();
    let outcome = read(&samples, CSV, BadRows::Fail).collect();
    assert_eq!(outcome.as_ref().unwrap_err().kind(), ErrorKind::BadRow);
    assert_fails(outcome, &["items, line 3", "`price`", "\"fr\\nee\"", "`f64`"]);
    assert_fails(read(&samples, JSON, BadRows::Fail).collect(), &["items, line 2", "\"free\""]);
}

#[test]
fn skip_keeps_the_same_rows_whichever_columns_the_job_uses() {
    let samples = Samples::new();
    for text in [CSV, JSON] {
        let items = read(&samples, text, BadRows::Skip);
        assert_eq!(items.count().unwrap(), 2);
        assert_eq!(
            pipeline!(items.filter(|item| item.id > 1).map(|item| item.id).collect()).unwrap(),
            [4]
        );
        assert_eq!(samples.spark.last_job().bad_rows, 2);
    }
}

#[test]
fn a_quarantine_has_each_row_once_with_its_text_place_and_reason() {
    let samples = Samples::new();
    let items = read(&samples, CSV, BadRows::Quarantine(samples.path("bad/rows.json")));
    assert_eq!((items.count().unwrap(), items.collect().unwrap().len()), (2, 2));
    let kept = quarantined(&samples, "bad/rows.json");
    let places: Vec<_> = kept.iter().map(|row| (row.text.as_str(), row.line)).collect();
    assert_eq!(places, [("2,\"fr\nee\"", 3), ("3", 5)]);
    assert!(kept[0].file.ends_with("items") && kept[1].reason.contains("expected 2 fields"));

    read(&samples, JSON, BadRows::Quarantine(samples.path("bad/rows.json"))).count().unwrap();
    let lines = quarantined(&samples, "bad/rows.json").into_iter().map(|row| row.line);
    assert_eq!(lines.collect::<Vec<_>>(), [3, 5, 2, 4]);
}

#[test]
fn a_clean_job_leaves_an_empty_quarantine_and_a_failed_one_none() {
    let samples = Samples::new();
    let items = read(&samples, CSV, BadRows::Quarantine(samples.path("bad/")));
    assert!(pipeline!(items.map(|item| 1 / (item.id - 4)).collect()).is_err());
    assert!(!samples.path("bad").exists());
    read(&samples, "id,price\n1,2\n", BadRows::Quarantine(samples.path("bad/"))).count().unwrap();
    assert_eq!(quarantined(&samples, "bad/bad-rows.json"), []);
}

#[test]
fn a_quarantine_never_writes_into_another_file() {
    let samples = Samples::new();
    let items = read(&samples, CSV, BadRows::Quarantine(samples.path("items")));
    assert_fails(items.count(), &["quarantine", "holds something else"]);
    assert_eq!(std::fs::read_to_string(samples.path("items")).unwrap(), CSV);
}

#[test]
fn line_numbers_are_exact_far_into_a_file() {
    let (samples, stretch) =
        (Samples::new(), format!("1,2,\"{}\r\n\"\r\n", "x".repeat(1000)).repeat(4500));
    let text = format!("id,price,note\r\n{stretch}bad\r\n{stretch}worse\r\n");
    read(&samples, &text, BadRows::Quarantine(samples.path("bad.json"))).count().unwrap();
    let lines: Vec<_> = quarantined(&samples, "bad.json").iter().map(|row| row.line).collect();
    assert_eq!(lines, [9002, 18_003]);
}
