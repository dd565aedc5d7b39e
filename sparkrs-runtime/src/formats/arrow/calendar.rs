//! Dates and times in other units, and in the calendar of Spark 2.

use arrow_schema::TimeUnit;

use super::fit::checked;
use super::types::Found;
use crate::column::{Column, Data};
use crate::schema::DataType;

const DAY_MICROS: i64 = 86_400_000_000;

/// 1582-10-15, the first day of the Gregorian calendar.
const GREGORIAN_START: i32 = -141_427;

/// 1900-01-01. Spark 2 shifted earlier times by an amount that depends on the writer's time zone.
const FIRST_SURE_MICROS: i64 = -2_208_988_800_000_000;

/// Which values were written in the hybrid Julian and Gregorian calendar.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Calendar {
    pub hybrid_dates: bool,
    pub hybrid_times: bool,
}

/// The Gregorian day with the same year, month and day as `days` has in the hybrid calendar.
fn rebase(days: i32) -> i32 {
    if days >= GREGORIAN_START {
        return days;
    }
    // Years start in March here, so that a leap day is its year's last.
    let since_year_zero = i64::from(days) + 719_470;
    let year = (4 * since_year_zero + 3).div_euclid(1461);
    let gregorian = i64::from(days) + 2 - year.div_euclid(100) + year.div_euclid(400);
    gregorian as i32
}

/// The microseconds of a stored timestamp, unless they overflow or cannot be known.
#[inline]
fn micros(ticks: i64, found: &Found) -> Option<i64> {
    let micros = match found.unit {
        TimeUnit::Second => ticks.checked_mul(1_000_000)?,
        TimeUnit::Millisecond => ticks.checked_mul(1000)?,
        TimeUnit::Microsecond => ticks,
        TimeUnit::Nanosecond => ticks.div_euclid(1000),
    };
    (!found.hybrid || micros >= FIRST_SURE_MICROS).then_some(micros)
}

/// Stored dates or timestamps as values of type `wanted`.
pub(super) fn convert(data: &Data, found: &Found, wanted: &DataType, bad: &mut Vec<u32>) -> Column {
    let day = |days| if found.hybrid { rebase(days) } else { days };
    let unchanged = !found.hybrid && found.unit == TimeUnit::Microsecond;
    match (data, wanted) {
        (Data::I32(days), DataType::Date) if unchanged => Column::new(days.len(), data.clone()),
        (Data::I32(days), DataType::Date) => checked(days, bad, |days| Some(day(days))),
        (Data::I32(days), _) => checked(days, bad, |days| DAY_MICROS.checked_mul(day(days).into())),
        (Data::I64(times), DataType::Date) => checked(times, bad, |ticks| {
            let midnight = micros(ticks, found).filter(|micros| micros % DAY_MICROS == 0)?;
            i32::try_from(midnight / DAY_MICROS).ok()
        }),
        (Data::I64(times), _) if unchanged => Column::new(times.len(), data.clone()),
        (Data::I64(times), _) => checked(times, bad, |ticks| micros(ticks, found)),
        _ => unreachable!("dates and timestamps are stored as integers"),
    }
}

/// A stored timestamp in a message, and why it is refused if its calendar is the reason.
pub(super) fn describe(ticks: i64, found: &Found) -> (String, Option<&'static str>) {
    let literal = micros(ticks, &Found { hybrid: false, ..found.clone() });
    let shown = match literal.map(jiff::Timestamp::from_microsecond) {
        Some(Ok(time)) => time.to_string(),
        _ => format!("{ticks} ({:?}s since 1970)", found.unit).to_lowercase(),
    };
    let reason = "is a time before 1900 in Spark 2's hybrid Julian calendar, whose meaning depends \
                  on a time zone that the file does not hold; rewrite the file with Spark 3";
    (shown, (literal.is_some() && micros(ticks, found).is_none()).then_some(reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hybrid_days_keep_their_year_month_and_day() {
        let gregorian = |year, month, day| {
            let since = jiff::civil::date(year, month, day) - jiff::civil::date(1970, 1, 1);
            since.get_days()
        };
        assert_eq!(rebase(GREGORIAN_START), gregorian(1582, 10, 15));
        assert_eq!(rebase(GREGORIAN_START - 1), gregorian(1582, 10, 4));
        assert_eq!(rebase(-719_164), gregorian(1, 1, 1));
        // 1500 had a leap day only in the Julian calendar, and Spark moves it to March.
        let march = gregorian(1500, 3, 1);
        assert_eq!([8, 9, 10].map(|late| rebase(march + late)), [march - 1, march, march]);
    }
}
