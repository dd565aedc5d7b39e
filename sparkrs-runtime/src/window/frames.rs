//! Finding the rows of each row's frame.

use std::ops::Range;

use super::call::{Frame, Unit};
use super::span::Span;
use crate::column::{Column, Data};
use crate::schema::{DataType, Field};

/// The values that a span's rows are ordered by, as numbers that ascend.
#[derive(Default)]
pub(super) struct Axis {
    values: Vec<Point>,
    /// The stored value of a distance of 1.
    unit: i128,
}

/// A value of an [`Axis`]. All that are not `Apart` are of one kind.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Point {
    Exact(i128),
    Float(f64),
    /// Null or NaN, which is at no distance from any other value.
    Apart,
}

impl Axis {
    /// The stored value of a distance of 1 between values of type `field`, if they have distances.
    pub(super) fn unit_of(field: &Field) -> Option<i128> {
        use DataType as T;
        match field.data_type {
            T::Byte | T::Short | T::Integer | T::Long | T::Float | T::Double | T::Date => Some(1),
            T::UnsignedByte | T::UnsignedShort | T::UnsignedInteger | T::UnsignedLong => Some(1),
            T::Timestamp => Some(1_000_000),
            T::Decimal { scale, .. } => Some(10_i128.pow(scale.into())),
            _ => None,
        }
    }

    pub(super) fn extend(&mut self, column: &Column, field: &Field) {
        self.unit = Self::unit_of(field).unwrap_or(1);
        let sign = if field.options.descending { -1 } else { 1 };
        let exact = |value: i128| Point::Exact(value * i128::from(sign));
        let float = |value: f64| {
            if value.is_nan() { Point::Apart } else { Point::Float(value * f64::from(sign)) }
        };
        self.values.extend((0..column.len).map(|row| match &column.data {
            _ if column.is_null(row) => Point::Apart,
            Data::I32(values) => exact(values[row].into()),
            Data::I64(values) => exact(values[row].into()),
            Data::U64(values) => exact(values[row].into()),
            Data::I128(values) => exact(values[row]),
            Data::F32(values) => float(values[row].into()),
            Data::F64(values) => float(values[row]),
            _ => Point::Apart,
        }));
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.values.as_slice())
    }

    /// The first of `rows` that is not before the value `distance` from that of `row`; with `past`,
    /// the first that is after it. `None` if the row has no distances.
    fn seek(&self, row: usize, distance: i64, past: bool, rows: Range<usize>) -> Option<usize> {
        let target = match self.values[row] {
            Point::Exact(value) => {
                Point::Exact(value.saturating_add(self.unit.saturating_mul(distance.into())))
            }
            Point::Float(value) => Point::Float(value + distance as f64),
            Point::Apart => return None,
        };
        let stops = |&at: &usize| match self.values[at] {
            Point::Apart => at > row,
            value => value > target || !past && value == target,
        };
        Some(rows.clone().find(stops).unwrap_or(rows.end))
    }
}

/// The rows in the frame of each row of `span`. They lie in its group, and neither end descends.
pub(super) fn frames<'a>(
    span: &'a Span<'_>,
    frame: Frame,
) -> Box<dyn Iterator<Item = Range<usize>> + 'a> {
    let Frame { unit, start, end } = frame;
    if unit == Unit::Rows {
        return Box::new(span.groups().flat_map(move |group| {
            let (first, past) = (group.start, group.end);
            let moved = move |row: usize, by: i64| {
                (row as i64).saturating_add(by).clamp(first as i64, past as i64) as usize
            };
            group.map(move |row| {
                let start = start.map_or(first, |by| moved(row, by));
                start..end.map_or(past, |by| moved(row + 1, by)).max(start)
            })
        }));
    }
    Box::new(span.groups().flat_map(move |group| {
        let (mut from, mut to, past) = (group.start, group.start, group.end);
        span.ties(group).flat_map(move |tied| {
            let seek = |by: i64, is_end: bool, earliest: usize| {
                let found =
                    (by != 0).then(|| span.axis.seek(tied.start, by, is_end, earliest..past));
                found.flatten().unwrap_or(if is_end { tied.end } else { tied.start })
            };
            from = start.map_or(from, |by| seek(by, false, from));
            to = end.map_or(past, |by| seek(by, true, to));
            std::iter::repeat_n(from..to.max(from), tied.len())
        })
    }))
}
