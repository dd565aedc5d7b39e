//! Writes dates, timestamps and decimals in their standard forms.

use crate::values::{Date, Timestamp, Zone, Zoned};

/// Appends `2026-03-01`. A year before 0 or after 9999 has a sign.
#[inline]
pub fn write_date(days: i32, out: &mut Vec<u8>) {
    Short::new().date(Date::from_days(days)).append_to(out);
}

/// Appends `2026-03-01 08:15:00.25`, in UTC, as Spark's `show` does.
#[inline]
pub fn write_timestamp(micros: i64, out: &mut Vec<u8>) {
    Short::new().shown(Timestamp::from_micros(micros).in_zone(Zone::UTC)).append_to(out);
}

/// Appends `2026-03-01T08:15:00.250Z`. The fraction has 0, 3 or 6 digits, as few as hold it.
#[inline]
pub fn write_timestamp_iso(micros: i64, out: &mut Vec<u8>) {
    Short::new().iso(Timestamp::from_micros(micros)).append_to(out);
}

/// Appends `-12.50`: `scale` digits after the point, at most 38, and never an exponent.
#[inline]
pub fn write_decimal(unscaled: i128, scale: u8, out: &mut Vec<u8>) {
    if unscaled < 0 {
        out.push(b'-');
    }
    Short::new().magnitude(unscaled.unsigned_abs(), scale).append_to(out);
}

/// ASCII text on the stack, with room for any one value.
pub(crate) struct Short {
    bytes: [u8; 48],
    len: usize,
}

impl Short {
    #[inline]
    pub fn new() -> Self {
        Self { bytes: [0; 48], len: 0 }
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len]).expect("only ASCII is pushed")
    }

    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.bytes[..self.len]);
    }

    #[inline]
    fn push(&mut self, text: &[u8]) -> &mut Self {
        self.bytes[self.len..][..text.len()].copy_from_slice(text);
        self.len += text.len();
        self
    }

    /// Two digits.
    #[inline]
    fn pair(&mut self, number: u32) -> &mut Self {
        self.push(&[b'0' + (number / 10) as u8, b'0' + (number % 10) as u8])
    }

    #[inline]
    pub fn date(&mut self, date: Date) -> &mut Self {
        let (year, month, day) = date.ymd();
        let digits = year.unsigned_abs();
        if !(0..10_000).contains(&year) {
            self.push(if year < 0 { b"-" } else { b"+" });
            if digits >= 10_000 {
                self.push(itoa::Buffer::new().format(digits / 10_000).as_bytes());
            }
        }
        self.pair(digits / 100 % 100).pair(digits % 100);
        self.push(b"-").pair(month).push(b"-").pair(day)
    }

    /// The date and the time, with a fraction cut short by groups of `group` zeros.
    #[inline]
    fn moment(&mut self, local: Zoned, between: u8, group: usize) -> &mut Self {
        self.date(local.date()).push(&[between]);
        self.pair(local.hour()).push(b":").pair(local.minute()).push(b":").pair(local.second());
        let micros = local.timestamp().microsecond();
        if micros != 0 {
            self.push(b".").pair(micros / 10_000).pair(micros / 100 % 100).pair(micros % 100);
            while self.bytes[..self.len].ends_with(&b"000"[..group]) {
                self.len -= group;
            }
        }
        self
    }

    #[inline]
    pub fn shown(&mut self, local: Zoned) -> &mut Self {
        self.moment(local, b' ', 1)
    }

    #[inline]
    pub fn iso(&mut self, instant: Timestamp) -> &mut Self {
        self.moment(instant.in_zone(Zone::UTC), b'T', 3).push(b"Z")
    }

    pub fn offset(&mut self, seconds: i32) -> &mut Self {
        self.push(if seconds < 0 { b"-" } else { b"+" });
        let seconds = seconds.unsigned_abs();
        self.pair(seconds / 3600).push(b":").pair(seconds / 60 % 60);
        if seconds.is_multiple_of(60) { self } else { self.push(b":").pair(seconds % 60) }
    }

    /// A decimal without its sign.
    #[inline]
    pub fn magnitude(&mut self, unscaled: u128, scale: u8) -> &mut Self {
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(unscaled) {
            Ok(narrow) => buffer.format(narrow),
            Err(_) => buffer.format(unscaled),
        };
        let scale = usize::from(scale);
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
        self.push(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            self.push(b".");
            for _ in fraction.len()..scale {
                self.push(b"0");
            }
            self.push(fraction);
        }
        self
    }
}
