//! Finding a CSV file's separator and header.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::index::{Dialect, Record};
use super::records::unclosed_quote;
use super::sample::{SAMPLE_RECORDS, Sample};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::names::loose;
use crate::formats::position_of;
use crate::formats::textual::lines::after_line_end;
use crate::formats::textual::numbers::DecimalMark;
use crate::formats::textual::{Pieces, TextOptions};
use crate::schema::Field;

/// The bytes at the top of a file within which its header must lie.
const SAMPLE_BYTES: usize = 256 << 10;

/// The separators that are tried, with the most usual first.
pub(super) const DELIMITERS: [u8; 4] = *b",;\t|";

/// The shape of one file.
#[derive(Debug)]
pub(super) struct Layout {
    pub dialect: Dialect,
    /// A name for each field of a record.
    pub names: Vec<String>,
}

/// The byte of a character that gives CSV its structure.
pub(super) fn special_byte(character: char, option: &str) -> Result<u8> {
    if character.is_ascii() && !matches!(character, '"' | '\r' | '\n') {
        return Ok(character as u8);
    }
    let message = format!(
        "`{option}` cannot be {character:?}; it takes an ASCII character other than a quote or a \
         line end"
    );
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

impl Layout {
    /// Finds the layout in which `wanted` are read, and moves past the header. Gives `None` for a
    /// file with nothing in it.
    pub fn find(
        pieces: &mut Pieces<'_>,
        options: &TextOptions,
        wanted: &[Field],
    ) -> Result<Option<Self>> {
        let dialects = dialects(pieces, options)?;
        let keys: HashSet<_> = wanted.iter().map(|field| key(&field.name)).collect();
        loop {
            let text = pieces.whole_lines();
            let samples: Vec<_> =
                dialects.iter().map(|&dialect| Sample::new(&text, dialect)).collect();
            let most = samples.iter().map(|sample| sample.records.len()).max().unwrap_or(0);
            let enough =
                pieces.at_end() || most >= SAMPLE_RECORDS || most > 0 && text.len() >= SAMPLE_BYTES;
            let named = by_names(&samples, &keys).filter(|_| options.header);
            let (sample, header) = match named {
                Some((sample, found)) if found.certain || enough => (sample, found.record),
                _ if !enough => {
                    pieces.read_more()?;
                    continue;
                }
                _ if most == 0 && samples[0].index.ends_inside => {
                    return Err(unclosed_quote(pieces));
                }
                _ if !options.header => return by_position(&samples, wanted, pieces),
                _ => match by_shape(&samples) {
                    Some(found) => found,
                    None => return Ok(None),
                },
            };
            if sample.has_rows_above(header) {
                let message = "this is the header, but the lines above it look like rows; move it to the top, or say `.skip_lines(…)` if they are not";
                let offset = pieces.offset() + sample.start(header) as u64;
                return Err(pieces.error_at(offset, ErrorKind::Schema, message));
            }
            let end = sample.index.extent(header).end;
            let names = named_columns(sample.cells(header).collect(), wanted);
            pieces.consume(after_line_end(&text, end));
            let mut later = sample.index.fields(header).skip(1);
            let spaced =
                header.fields > 1 && later.all(|span| text[span.range()].starts_with(b" "));
            return Ok(Some(Self { dialect: Dialect { spaced, ..sample.dialect }, names }));
        }
    }

    /// Where each of `wanted` is in a record.
    pub fn positions(&self, wanted: &[Field]) -> Result<Vec<Option<usize>>> {
        let mut exact = HashMap::new();
        for (position, name) in self.names.iter().enumerate() {
            exact.entry(name).and_modify(|only| *only = None).or_insert(Some(position));
        }
        let find = |field: &Field| match exact.get(&field.name) {
            Some(&Some(position)) => Ok(Some(position)),
            // A column that has the exact name of one field is no loose match for another.
            _ => Ok(position_of(&field.name, &self.names)?.filter(|&position| {
                !wanted.iter().any(|other| other.name == self.names[position])
            })),
        };
        wanted.iter().map(find).collect()
    }

    pub fn decimal_mark(&self, options: &TextOptions) -> DecimalMark {
        match (options.decimal_comma, self.dialect.delimiter) {
            (Some(true), _) => DecimalMark::Comma,
            (Some(false), _) => DecimalMark::Point,
            (None, b';') => DecimalMark::LikelyComma,
            (None, _) => DecimalMark::LikelyPoint,
        }
    }
}

/// The dialects that the file may be in. It moves past a spreadsheet's `sep=;` line.
fn dialects(pieces: &mut Pieces<'_>, options: &TextOptions) -> Result<Vec<Dialect>> {
    let escape = options.escape.filter(|&escape| escape != '"');
    let escape = escape.map(|escape| special_byte(escape, "escape")).transpose()?;
    let mut named = options.delimiter.map(|given| special_byte(given, "delimiter")).transpose()?;
    if let [b's', b'e', b'p', b'=', delimiter @ ..0x80, b'\r' | b'\n', ..] = pieces.buffered()[..]
        && !b"\"\r\n".contains(&delimiter)
    {
        pieces.skip_line()?;
        named = named.or(Some(delimiter));
    }
    let mut delimiters = named.map_or(DELIMITERS.to_vec(), |named| vec![named]);
    if named.is_none() && options.decimal_comma == Some(true) {
        delimiters.swap(0, 1);
    }
    delimiters.retain(|&delimiter| Some(delimiter) != escape);
    if delimiters.is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "`escape` and `delimiter` must differ"));
    }
    Ok(delimiters
        .into_iter()
        .map(|delimiter| Dialect { delimiter, escape, spaced: false })
        .collect())
}

/// What two names share if they match.
fn key(name: &str) -> String {
    Some(loose(name)).filter(|key| !key.is_empty()).unwrap_or_else(|| name.trim().to_owned())
}

/// The names of a header's columns. As in Spark, an empty one is `_c` and its position, and a
/// repeated one gets its position added, unless a field asks for it as it stands.
fn named_columns(cells: Vec<String>, wanted: &[Field]) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    cells.iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
    let asks_for = |name: &str| wanted.iter().any(|field| key(&field.name) == key(name));
    let name = |(position, cell): (usize, &String)| {
        if counts[cell.as_str()] == 1 && !cell.is_empty() {
            return cell.clone();
        }
        let mut numbered = format!("{}{position}", if cell.is_empty() { "_c" } else { cell });
        while counts.contains_key(numbered.as_str()) {
            numbered.push('_');
        }
        if cell.is_empty() || asks_for(&numbered) || !asks_for(cell) {
            numbered
        } else {
            cell.clone()
        }
    };
    cells.iter().enumerate().map(name).collect()
}

/// A record that holds names of the struct's fields.
#[derive(Clone, Copy)]
struct Named {
    record: Record,
    matches: usize,
    /// No later record could be the header instead.
    certain: bool,
}

/// The first record that holds all of `keys`, or else the most of them.
fn by_names<'a>(
    samples: &'a [Sample<'a>],
    keys: &HashSet<String>,
) -> Option<(&'a Sample<'a>, Named)> {
    let mut found: Vec<(&Sample<'_>, Named)> = Vec::new();
    for sample in samples.iter().filter(|_| !keys.is_empty()) {
        let settled = found.iter().filter(|(_, named)| named.certain);
        let limit = settled.map(|(sample, named)| sample.start(named.record)).min();
        let mut best: Option<Named> = None;
        for &record in &sample.records {
            if best.is_none() && limit.is_some_and(|limit| sample.start(record) > limit) {
                break;
            }
            let held = sample.cells(record).map(|cell| key(&cell)).filter(|key| keys.contains(key));
            let matches = held.collect::<HashSet<_>>().len();
            if matches > best.map_or(0, |best| best.matches) {
                best = Some(Named { record, matches, certain: matches == keys.len() });
            } else if let Some(best) = &mut best {
                let data_begins = matches == 0 && record.fields == best.record.fields;
                best.certain = data_begins && best.matches > 1 && 2 * best.matches > keys.len();
            }
            if best.is_some_and(|best| best.certain) {
                break;
            }
        }
        found.extend(best.map(|best| (sample, best)));
    }
    found.into_iter().min_by_key(|(sample, named)| {
        (Reverse(named.matches), sample.start(named.record), Reverse(named.record.fields))
    })
}

/// The header of the dialect in which the most records have as many fields as it.
fn by_shape<'a>(samples: &'a [Sample<'a>]) -> Option<(&'a Sample<'a>, Record)> {
    let headers = samples.iter().filter_map(|sample| Some((sample, sample.likely_header()?)));
    headers.min_by_key(|(sample, header)| {
        let width = header.fields;
        Reverse((width > 1).then(|| (sample.count_of(width), width)))
    })
}

/// The layout of a file with no header, whose columns are the struct's fields in order.
fn by_position(
    samples: &[Sample<'_>],
    wanted: &[Field],
    pieces: &Pieces<'_>,
) -> Result<Option<Layout>> {
    let widths = samples.iter().filter_map(|sample| Some((sample, sample.usual_width()?)));
    let best = widths.min_by_key(|&(sample, width)| {
        // Where both fit, as in `1,5;2,5`, the comma is the one that may be part of a value.
        let rank = (
            width as usize == wanted.len(),
            sample.count_of(width),
            b";\t".contains(&sample.dialect.delimiter),
        );
        Reverse((width > 1).then_some(rank))
    });
    let (sample, mut width) =
        best.map_or((&samples[0], wanted.len()), |(s, width)| (s, width as usize));
    if !wanted.is_empty() && width > wanted.len() {
        if sample.count_of(wanted.len() as u32) == 0 {
            let message = format!(
                "{} has {width} columns, and the row type has {}; without a header they are matched \
                 by position, so declare them all",
                pieces.file,
                wanted.len()
            );
            return Err(Error::new(ErrorKind::Schema, message));
        }
        width = wanted.len();
    } else if sample.count_of(wanted.len() as u32) > 0 {
        width = wanted.len();
    }
    let name =
        |at: usize| wanted.get(at).map_or_else(|| format!("_c{at}"), |field| field.name.clone());
    Ok((width > 0)
        .then(|| Layout { dialect: sample.dialect, names: (0..width).map(name).collect() }))
}
