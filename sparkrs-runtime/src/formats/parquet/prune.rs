//! Ruling out row groups and pages by their statistics.

use std::ops::Range;

use bytes::Bytes;
use parquet::basic::{ColumnOrder, SortOrder, Type as Physical};
use parquet::data_type::AsBytes;
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::index_reader::decode_column_index;

use super::flat::plain;
use super::footer::Footer;
use super::group::RowGroup;
use super::source::{Origin, Source};
use super::{from_parquet, guarded};
use crate::column::{BLOCK_ROWS, Column, StringsBuilder};
use crate::error::Result;
use crate::formats::arrow::{Found, fit};
use crate::predicate::{Scalar, Statistics, Test};
use crate::schema::{DataType, Field};

/// A test of one leaf of the file that statistics can answer.
pub(super) struct Pruner {
    test: Test,
    leaf: Leaf,
}

/// A leaf of the file that is in no list, with the field that it is read into.
pub(super) struct Leaf {
    index: usize,
    found: Found,
    field: Field,
}

impl Pruner {
    pub fn new(test: &Test, sources: &[Source], row: &Field) -> Option<Self> {
        let (Some(_), [path]) = (&test.range, &test.inputs[..]) else { return None };
        let leaf = Leaf::at(path, sources, row)?;
        Some(Self { test: test.clone(), leaf })
    }

    /// Whether a row of `group` might pass.
    pub fn may_pass(&self, group: RowGroup<'_>) -> bool {
        let Some(stored) = group.metadata().column(self.leaf.index).statistics() else {
            return true;
        };
        let (min, max) = self.leaf.group_bounds(group.footer, group.index).unzip();
        let nulls = stored.null_count_opt();
        let values = nulls != Some(group.rows() as u64);
        self.test.may_pass(&Statistics { min, max, nulls: nulls != Some(0), values })
    }

    /// The parts of `ranges` that lie in pages of `group` in which a row might pass.
    pub fn narrow(
        &self,
        group: RowGroup<'_>,
        ranges: Vec<Range<usize>>,
    ) -> Result<Vec<Range<usize>>> {
        let chunk = group.metadata().column(self.leaf.index);
        let Some(index) = chunk.column_index_range().filter(|_| group.rows() > BLOCK_ROWS / 2)
        else {
            return Ok(ranges);
        };
        let index = group.file.read(index)?;
        let index =
            guarded(|| decode_column_index(&index, chunk.column_type())).map_err(from_parquet)?;
        let may_pass = |page: usize| {
            let (min, max) = self.leaf.bounds(group.footer, page_ends(&index, page), false).unzip();
            let values = !index.is_null_page(page);
            let nulls = !values || index.null_count(page) != Some(0);
            self.test.may_pass(&Statistics { min, max, nulls, values })
        };
        let passing: Vec<_> = (0..index.num_pages() as usize).map(may_pass).collect();
        let pages = if passing.contains(&false) { group.indexed(self.leaf.index)? } else { None };
        let Some(pages) = pages.filter(|pages| pages.len() == passing.len()) else {
            return Ok(ranges);
        };
        let start_of = |page: usize| {
            pages.get(page).map_or(group.rows(), |page| page.first_row_index as usize)
        };
        let (mut narrowed, mut first) = (Vec::new(), 0);
        for run in passing.chunk_by(|left, right| left == right) {
            let kept = start_of(first)..start_of(first + run.len());
            first += run.len();
            let overlaps =
                ranges.iter().map(|range| range.start.max(kept.start)..range.end.min(kept.end));
            narrowed.extend(overlaps.filter(|overlap| run[0] && !overlap.is_empty()));
        }
        Ok(narrowed)
    }
}

impl Leaf {
    pub fn new(source: &Source, row: &Field) -> Option<Self> {
        let Origin::Flat { found, .. } = &source.origin else { return None };
        let (found, field) = (found.clone(), row.at(&source.path).clone());
        Some(Self { index: source.leaves[0], found, field })
    }

    /// The one of `sources` that is read into the field at `path`.
    pub fn at(path: &[usize], sources: &[Source], row: &Field) -> Option<Self> {
        Self::new(sources.iter().find(|source| source.path == path)?, row)
    }

    /// Whether its statistics go by the order of the field's values. The `deprecated` ones were
    /// found by comparing as signed, whatever the type.
    pub fn is_ordered(&self, footer: &Footer, deprecated: bool) -> bool {
        let leaf = &footer.schema().columns()[self.index];
        let physical = leaf.physical_type();
        let signed_number = matches!(
            physical,
            Physical::INT32 | Physical::INT64 | Physical::FLOAT | Physical::DOUBLE
        ) && leaf.sort_order() != SortOrder::UNSIGNED;
        let ordered = match footer.metadata.file_metadata().column_order(self.index) {
            ColumnOrder::UNKNOWN => false,
            ColumnOrder::TYPE_DEFINED_ORDER(_) | ColumnOrder::IEEE_754_TOTAL_ORDER
                if !deprecated =>
            {
                true
            }
            _ => signed_number || physical == Physical::BOOLEAN,
        };
        ordered && physical != Physical::INT96 && !self.found.uuid && !self.field.options.uuid
    }

    /// A stored minimum and maximum as a column of the field, if both fit it.
    pub fn fitted(&self, footer: &Footer, (min, max): (&[u8], &[u8])) -> Option<Column> {
        let leaf = &footer.schema().columns()[self.index];
        let both = match plain::fixed_size(leaf) {
            Some(size) if min.len() == size && max.len() == size => {
                plain::fixed(&Bytes::from([min, max].concat()), leaf.physical_type(), size, None)
            }
            None if matches!(self.found.data_type, DataType::String | DataType::Binary) => {
                let mut both = StringsBuilder::default();
                [min, max].into_iter().for_each(|end| both.push_bytes(end));
                both.finish().into()
            }
            _ => return None,
        };
        let (stored, mut faults) = (plain::interpret(both, &self.found).ok()?, Vec::new());
        Some(fit(&stored, &self.found, &self.field, None, &mut faults))
            .filter(|_| faults.is_empty())
    }

    /// Values that bound those of the row group at `index`, if its statistics give any.
    pub fn group_bounds(&self, footer: &Footer, index: usize) -> Option<(Scalar, Scalar)> {
        let stored = footer.metadata.row_group(index).column(self.index).statistics()?;
        let ends = stored.min_bytes_opt().zip(stored.max_bytes_opt());
        self.bounds(footer, ends, stored.is_min_max_deprecated())
    }

    /// A stored minimum and maximum as values of the field, if they are sure to bound its values.
    fn bounds(
        &self,
        footer: &Footer,
        ends: Option<(&[u8], &[u8])>,
        deprecated: bool,
    ) -> Option<(Scalar, Scalar)> {
        let (min, max) = ends.filter(|_| self.is_ordered(footer, deprecated))?;
        match self.field.data_type {
            DataType::String | DataType::Binary => {
                Some((Scalar::Bytes(min.into()), Scalar::Bytes(max.into())))
            }
            DataType::Boolean => {
                Some((Scalar::Int((*min.first()?).into()), Scalar::Int((*max.first()?).into())))
            }
            DataType::Enum(_) | DataType::Serde => None,
            // Every other conversion keeps the order of the values that fit.
            _ => {
                let fitted = self.fitted(footer, (min, max))?;
                Scalar::of(&fitted, 0).zip(Scalar::of(&fitted, 1)).filter(|(min, max)| min <= max)
            }
        }
    }
}

/// The minimum and maximum of `page`, encoded as plain values.
fn page_ends(index: &ColumnIndexMetaData, page: usize) -> Option<(&[u8], &[u8])> {
    macro_rules! ends {
        ($($variant:ident)*) => {
            match index {
                $(ColumnIndexMetaData::$variant(index) => {
                    Some((AsBytes::as_bytes(index.min_value(page)?), AsBytes::as_bytes(index.max_value(page)?)))
                })*
                _ => None,
            }
        };
    }
    ends!(BOOLEAN INT32 INT64 FLOAT DOUBLE BYTE_ARRAY FIXED_LEN_BYTE_ARRAY)
}
