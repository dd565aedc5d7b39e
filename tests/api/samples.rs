//! Small files for the tests of the text formats.

use std::fmt::Debug;
use std::io::Write;
use std::path::PathBuf;

use sparkrs::prelude::*;
use tempfile::TempDir;

/// A session and a folder of its own.
pub(crate) struct Samples {
    pub spark: Session,
    folder: TempDir,
}

impl Samples {
    pub fn new() -> Self {
        Self { spark: crate::support::session(), folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves `bytes` as the file `name`.
    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn csv<T: Encoder>(&self, bytes: impl AsRef<[u8]>) -> sparkrs::Result<Vec<T>> {
        self.spark.read().csv(self.file("input.csv", bytes))?.collect()
    }

    pub fn json<T: Encoder>(&self, bytes: impl AsRef<[u8]>) -> sparkrs::Result<Vec<T>> {
        self.spark.read().json(self.file("input.json", bytes))?.collect()
    }

    pub fn text(&self, bytes: impl AsRef<[u8]>) -> sparkrs::Result<Vec<String>> {
        self.spark.read().text(self.file("input.txt", bytes))?.collect()
    }
}

/// Asserts that `outcome` is an error whose message has all of `parts`.
#[track_caller]
pub(crate) fn assert_fails<T: Debug>(outcome: sparkrs::Result<T>, parts: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not in: {message}");
}

pub(crate) fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// `text` in each codec that is read, with the ending of its files.
pub(crate) fn compressed(text: &str) -> [(&'static str, Vec<u8>); 3] {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(text.as_bytes()).and(bzip2.write_all(text.as_bytes())).unwrap();
    let zstd = zstd::encode_all(text.as_bytes(), 1).unwrap();
    [("gz", gzip.finish().unwrap()), ("bz2", bzip2.finish().unwrap()), ("zst", zstd)]
}

#[derive(Debug, Clone, PartialEq, Encoder)]
pub(crate) enum Grade {
    Good,
    #[encoder(rename = "NA")]
    Unrated,
}

/// A field of each type that is not nested.
#[derive(Debug, Clone, PartialEq, Encoder)]
pub(crate) struct Plain {
    text: String,
    maybe_text: Option<String>,
    flag: Option<bool>,
    tiny: i8,
    long: Option<i64>,
    count: u64,
    single: f32,
    double: Option<f64>,
    price: Decimal<9, 3>,
    wide: Option<Decimal<38, 10>>,
    exact: Dec,
    day: Option<Date>,
    #[encoder(format = "%b %d, %Y")]
    spelt: Date,
    at: Timestamp,
    bytes: Option<Vec<u8>>,
    grade: Option<Grade>,
}

/// Texts that a writer has to take care of.
pub(crate) const AWKWARD: [&str; 18] = [
    "",
    " ",
    "a,b;c",
    "say \"hi\"",
    "\"",
    "two\nlines",
    "\r",
    "\r\n",
    "\\",
    "\\\"",
    "\\N",
    "NA",
    "\u{feff}x",
    "naïve 😀",
    "\t|",
    "\0\u{1a}",
    "sep=;",
    "#1",
];

/// Rows with the extremes of each type, and nulls.
pub(crate) fn plain_rows() -> Vec<Plain> {
    let doubles = [1.234, -0.1, 1e300, 5e-324, f64::INFINITY, f64::NEG_INFINITY, 1.234e21];
    let row = |(index, text): (usize, &str)| {
        let (present, number) = (index % 4 != 3, index as i64);
        Plain {
            text: text.to_owned(),
            maybe_text: present.then(|| text.to_owned()),
            flag: present.then_some(index % 2 == 0),
            tiny: [i8::MIN, 0, i8::MAX][index % 3],
            long: present.then_some([i64::MIN, 10_i64.pow(index as u32), i64::MAX][index % 3]),
            count: (u64::MAX >> 1) >> (3 * index),
            single: 0.1 * index as f32,
            double: present.then_some(doubles[index % 7]),
            price: (dec!(-12.345) * number * number).round(),
            wide: present.then(|| "-1234567890123456789012345678.0123456789".parse().unwrap()),
            exact: dec!(0.05) * number,
            day: present.then(|| date!("0001-01-01").add_days(200_000 * index as i32)),
            spelt: date!("2026-03-01").add_days(index as i32),
            at: Timestamp::from_micros(123_456_789_012_345 * (number - 5)),
            bytes: present.then(|| (0..index as u8).map(|byte| byte.wrapping_mul(77)).collect()),
            grade: present.then(|| [Grade::Good, Grade::Unrated][index % 2].clone()),
        }
    };
    AWKWARD.into_iter().enumerate().map(row).collect()
}
