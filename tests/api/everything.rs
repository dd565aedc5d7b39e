//! Rows with a field of each type that files hold.

use std::collections::{BTreeMap, BTreeSet};

use sparkrs::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Encoder)]
#[encoder(rename_all = "lowercase")]
pub enum Status {
    Paid,
    Open,
}

#[derive(Clone, Debug, PartialEq, Encoder)]
pub struct Place {
    pub zip: i32,
    pub city_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Encoder)]
pub struct Everything {
    flag: bool,
    small: (i8, i16, u8, u16),
    counts: (u32, u64),
    #[encoder(unsigned)]
    pub hash: u64,
    ratio: f32,
    amount: Option<f64>,
    name: String,
    blob: Vec<u8>,
    pub day: Date,
    pub at: Timestamp,
    pub price: Decimal<9, 2>,
    total: Option<Decimal<38, 4>>,
    status: Status,
    point: [f64; 2],
    tags: BTreeSet<String>,
    visits: BTreeMap<String, Vec<Option<Place>>>,
    #[encoder(flatten)]
    home: Place,
    #[encoder(serde)]
    extra: std::ops::Range<i32>,
}

pub fn everything(rows: i32) -> Vec<Everything> {
    let place = |zip: i32| Place { zip, city_name: (zip % 2 == 0).then(|| format!("Köln {zip}")) };
    let row = |n: i32| Everything {
        flag: n % 3 == 0,
        small: (i8::MIN, n as i16, u8::MAX, u16::MAX),
        counts: (u32::MAX, i64::MAX as u64),
        hash: u64::MAX - n as u64,
        ratio: n as f32 / 8.0,
        amount: (n % 4 > 0).then_some(f64::from(n) * 1.1),
        name: "語".repeat(n as usize % 40),
        blob: vec![0xFF, n as u8],
        day: date!("0001-01-01").add_days(n),
        at: timestamp!("1850-03-01 08:15:00.25").add_seconds(i64::from(n)),
        price: "-1234567.89".parse().unwrap(),
        total: (n % 2 > 0).then(|| "1234567890123456789012345678901234.5678".parse().unwrap()),
        status: if n % 5 == 0 { Status::Open } else { Status::Paid },
        point: [n.into(), f64::INFINITY],
        tags: (0..n % 3).map(|tag| tag.to_string()).collect(),
        visits: (0..n % 3).map(|day| (day.to_string(), vec![None, Some(place(n))])).collect(),
        home: place(n),
        extra: 0..n,
    };
    (0..rows).map(row).collect()
}
