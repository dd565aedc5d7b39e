//! One data page of a flat column, decoded a run of rows at a time.

use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::plain::{self, cut_off};
use super::rare;
use crate::column::{BLOCK_ROWS, Buffer, Column, Span, Strings, count};
use crate::error::Result;
use crate::formats::parquet::damaged;
use crate::formats::parquet::hybrid::Runs;

/// What is left of a page.
pub(super) struct OpenPage {
    /// 0 for each null and 1 for each value.
    levels: Option<Runs>,
    values: Encoded,
}

enum Encoded {
    Fixed { bytes: Bytes, size: usize },
    Prefixed { bytes: Bytes, at: usize },
    Bits(Runs),
    Codes(Runs),
    Rare(rare::Decoder),
}

/// Some rows of a page.
pub(super) struct Rows {
    /// `false` at each null, if there is one.
    pub valid: Option<Buffer<bool>>,
    /// The values that are not null.
    pub values: Values,
}

pub(super) enum Values {
    /// Every row is null.
    None,
    /// Plain values of `size` bytes.
    Fixed { bytes: Bytes, size: usize },
    /// Positions in the chunk's dictionary, none of which is over `bound`.
    Codes { codes: Buffer<u32>, bound: u64 },
    /// Values of the physical type.
    Decoded(Column),
}

/// Takes `len` bytes off the front.
fn split(bytes: &mut Bytes, len: usize) -> Result<Bytes> {
    if len <= bytes.len() { Ok(bytes.split_to(len)) } else { Err(cut_off()) }
}

/// Takes runs of single bits, which start with their length, off the front.
fn split_runs(bytes: &mut Bytes) -> Result<Runs> {
    let len = u32::from_le_bytes(*split(bytes, 4)?.first_chunk().ok_or_else(cut_off)?);
    Runs::new(split(bytes, len as usize)?, 1)
}

impl OpenPage {
    /// Opens a data page, or a dictionary page as a page of plain values.
    pub fn new(page: Page, leaf: &ColumnDescriptor) -> Result<Self> {
        let (rows, optional) = (page.num_values(), leaf.max_def_level() > 0);
        let (mut bytes, mut encoding) = (page.buffer().clone(), page.encoding());
        let levels = match page {
            Page::DictionaryPage { .. } => {
                encoding = Encoding::PLAIN;
                None
            }
            Page::DataPage { .. } if !optional => None,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                Some(split_runs(&mut bytes)?)
            }
            Page::DataPage { .. } => {
                // The oldest encoding of levels starts at each byte's highest bit.
                let packed = split(&mut bytes, rows.div_ceil(8) as usize)?;
                Some(Runs::bits(packed.iter().map(|byte| byte.reverse_bits()).collect()))
            }
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                split(&mut bytes, rep_levels_byte_len as usize)?;
                let levels = split(&mut bytes, def_levels_byte_len as usize)?;
                optional.then(|| Runs::new(levels, 1)).transpose()?
            }
        };
        let values = match (encoding, leaf.physical_type(), plain::fixed_size(leaf)) {
            (Encoding::PLAIN, _, Some(size)) => Encoded::Fixed { bytes, size },
            (Encoding::PLAIN, Physical::BYTE_ARRAY, _) => Encoded::Prefixed { bytes, at: 0 },
            (Encoding::PLAIN, ..) => Encoded::Bits(Runs::bits(bytes)),
            // A page of nulls may leave out even the header of its values.
            _ if bytes.is_empty() => Encoded::Bits(Runs::bits(bytes)),
            (Encoding::RLE, Physical::BOOLEAN, _) => Encoded::Bits(split_runs(&mut bytes)?),
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, ..) => {
                Encoded::Codes(Runs::new(bytes.slice(1..), bytes[0])?)
            }
            _ => Encoded::Rare(rare::decoder(leaf, encoding, bytes, rows)?),
        };
        Ok(Self { levels, values })
    }

    /// The entries of a dictionary page, as values of the physical type.
    pub fn dictionary(page: Page, leaf: &ColumnDescriptor) -> Result<Column> {
        let count = page.num_values() as usize;
        if count > 8 * page.buffer().len() {
            return Err(damaged("a dictionary has fewer entries than it says"));
        }
        match Self::new(page, leaf)?.values.read(count)? {
            Values::Fixed { bytes, size } => {
                Ok(plain::fixed(&bytes, leaf.physical_type(), size, None))
            }
            Values::Decoded(entries) => Ok(entries),
            _ => unreachable!("a dictionary's entries are plain"),
        }
    }

    /// Which of the next `rows` rows have a value, unless all have, and how many have.
    fn read_levels(&mut self, rows: usize) -> Result<(Option<Vec<bool>>, usize)> {
        let Some(levels) = &mut self.levels else { return Ok((None, rows)) };
        Ok(match levels.repeated(rows)? {
            Some(0) => (Some(vec![false; rows]), 0),
            Some(_) => (None, rows),
            None => {
                let valid = read_bits(levels, rows)?;
                let count = count(&valid);
                ((count < rows).then_some(valid), count)
            }
        })
    }

    /// The next `rows` rows.
    pub fn read(&mut self, rows: usize) -> Result<Rows> {
        let (valid, count) = self.read_levels(rows)?;
        let values = if count == 0 { Values::None } else { self.values.read(count)? };
        Ok(Rows { valid: valid.map(Into::into), values })
    }

    /// Passes the next `rows` rows.
    pub fn skip(&mut self, rows: usize) -> Result<()> {
        for start in (0..rows).step_by(4 * BLOCK_ROWS) {
            let count = self.read_levels((rows - start).min(4 * BLOCK_ROWS))?.1;
            match &mut self.values {
                _ if count == 0 => {}
                Encoded::Bits(runs) | Encoded::Codes(runs) => runs.skip(count)?,
                Encoded::Prefixed { bytes, at } => plain::walk(bytes, at, count, |_, _| {})?,
                other => drop(other.read(count)?),
            }
        }
        Ok(())
    }
}

fn read_bits(runs: &mut Runs, count: usize) -> Result<Vec<bool>> {
    let (mut bits, mut numbers) = (Vec::with_capacity(count), [0; 1024]);
    while bits.len() < count {
        let numbers = &mut numbers[..(count - bits.len()).min(1024)];
        runs.read(numbers)?;
        bits.extend(numbers.iter().map(|&bit| bit != 0));
    }
    Ok(bits)
}

impl Encoded {
    fn read(&mut self, count: usize) -> Result<Values> {
        Ok(match self {
            Self::Fixed { bytes, size } => {
                Values::Fixed { bytes: split(bytes, count * *size)?, size: *size }
            }
            Self::Prefixed { bytes, at } => {
                let mut spans = vec![Span::default(); count];
                plain::walk(bytes, at, count, |index, span| spans[index] = span)?;
                Values::Decoded(Strings::binary(bytes.clone(), spans.into()).into())
            }
            Self::Bits(runs) => Values::Decoded(read_bits(runs, count)?.into()),
            Self::Codes(runs) => {
                let mut codes = vec![0; count];
                runs.read(&mut codes)?;
                Values::Codes { codes: codes.into(), bound: runs.bound() }
            }
            Self::Rare(decode) => Values::Decoded(decode(count)?),
        })
    }
}
