//! Lists, sets, maps and dynamic rows as bytes that are equal exactly when the values are.

use super::words::Words;
use crate::column::{Column, Data, Strings, StringsBuilder, match_data};
use crate::schema::{ArrayKind, DataType, Field};

/// The bytes of each value of `column`, whose type is `field`.
pub(super) fn encode(column: &Column, field: &Field) -> Strings {
    let (mut encoded, mut bytes) = (StringsBuilder::with_capacity(column.len), Vec::new());
    for row in 0..column.len {
        bytes.clear();
        write(column, field, row, &mut bytes);
        encoded.push_bytes(&bytes);
    }
    encoded.finish()
}

/// No value's bytes begin with another's, so they can simply follow each other.
fn write(column: &Column, field: &Field, row: usize, out: &mut Vec<u8>) {
    let present = !column.is_null(row) && !matches!(column.data, Data::Absent);
    out.push(present.into());
    if !present {
        return;
    }
    match_data!(&column.data,
        native(values) => write_words(values[row], out),
        Data::Absent => {},
        Data::Strings(strings) => {
            write_words(strings.get(row).len() as u32, out);
            out.extend_from_slice(strings.get(row));
        },
        Data::Struct(children) => {
            let fields = column.dynamic.as_ref().map_or(field.children(), |row| &row.fields);
            children.iter().zip(fields).for_each(|(child, field)| write(child, field, row, out));
        },
        Data::List { offsets, items } => {
            let range = offsets[row] as usize..offsets[row + 1] as usize;
            write_words(range.len() as u32, out);
            match &field.data_type {
                DataType::Array(item, ArrayKind::Set) => {
                    write_sorted(range, out, |at, out| write(items, item, at, out));
                }
                DataType::Array(item, _) => range.for_each(|at| write(items, item, at, out)),
                DataType::Map(key, value) => write_sorted(range, out, |at, out| {
                    let parts = items.children().iter().zip([key, value]);
                    parts.for_each(|(part, field)| write(part, field, at, out));
                }),
                _ => {}
            }
        }
    );
}

fn write_words<W: Words>(value: W, out: &mut Vec<u8>) {
    for (index, bits) in W::BITS.iter().enumerate() {
        out.extend_from_slice(&value.word(index).to_le_bytes()[..bits.div_ceil(8) as usize]);
    }
}

fn write_sorted(
    items: impl Iterator<Item = usize>,
    out: &mut Vec<u8>,
    write_item: impl Fn(usize, &mut Vec<u8>),
) {
    let start = out.len();
    let written = |item| {
        let before = out.len();
        write_item(item, out);
        before..out.len()
    };
    let mut ranges: Vec<_> = items.map(written).collect();
    let unsorted = start..out.len();
    ranges.sort_unstable_by(|left, right| out[left.clone()].cmp(&out[right.clone()]));
    ranges.into_iter().for_each(|range| out.extend_from_within(range));
    out.drain(unsorted);
}
