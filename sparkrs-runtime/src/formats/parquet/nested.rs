//! Reading lists, maps and structs, through the parquet crate's Arrow reader.

use std::ops::Range;
use std::sync::Mutex;

use arrow_array::{Array, ArrayRef};
use arrow_schema::{ArrowError, DataType as Arrow};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::footer::{FileColumn, lock};
use super::pages::Pages;
use super::{damaged, from_parquet, guarded};
use crate::column::{BLOCK_BYTES, BLOCK_ROWS, Column};
use crate::error::{Error, Result};
use crate::formats::arrow::{Calendar, Fault, Shape, find_child, import};
use crate::schema::{DataType, Field, Fields};

/// The number of Parquet columns that hold a value of type `stored`.
pub(super) fn leaf_count(stored: &Arrow) -> usize {
    match Shape::of(stored) {
        Shape::Null | Shape::Leaf(_) => 1,
        Shape::List(item) => leaf_count(item.data_type()),
        Shape::Map(key, value) => leaf_count(key.data_type()) + leaf_count(value.data_type()),
        Shape::Struct(fields) => fields.iter().map(|field| leaf_count(field.data_type())).sum(),
    }
}

/// The first leaf of field `index` of a struct whose own first leaf is `first`.
pub(super) fn child_leaf(fields: &arrow_schema::Fields, index: usize, first: usize) -> usize {
    first + fields[..index].iter().map(|field| leaf_count(field.data_type())).sum::<usize>()
}

/// Adds the leaves that hold the `needed` parts of `wanted`, in a value of type `stored` whose
/// leaves start at `first`.
pub(super) fn needed_leaves(
    (stored, first): (&Arrow, usize),
    wanted: &Field,
    needed: &Fields,
    leaves: &mut Vec<usize>,
) -> Result<()> {
    let known = leaves.len();
    match (Shape::read_into(stored, wanted), &wanted.data_type) {
        (Shape::List(stored), DataType::Array(item, _)) => {
            needed_leaves((stored.data_type(), first), item, &Fields::All, leaves)?;
        }
        (Shape::Map(stored_key, stored_value), DataType::Map(key, value)) => {
            let values = first + leaf_count(stored_key.data_type());
            needed_leaves((stored_key.data_type(), first), key, &Fields::All, leaves)?;
            needed_leaves((stored_value.data_type(), values), value, &Fields::All, leaves)?;
        }
        (Shape::Struct(fields), _) => {
            for (index, child) in wanted.children().iter().enumerate() {
                if !needed.child(index).is_none()
                    && let Some(at) = find_child(child, fields)?
                {
                    let stored = (fields[at].data_type(), child_leaf(fields, at, first));
                    needed_leaves(stored, child, needed.child(index), leaves)?;
                }
            }
            // Any one leaf tells which structs are null. A map's key is not read without its value.
            if leaves.len() == known {
                leaves.extend(first..child_leaf(fields, fields.len().min(1), first));
            }
        }
        _ => leaves.push(first),
    }
    Ok(())
}

/// Reads some ranges of rows of one column in one row group.
pub(super) struct NestedReader {
    batches: ParquetRecordBatchReader,
    calendar: Calendar,
    /// The decoded rows from the current window's start on.
    ready: Option<ArrayRef>,
}

impl NestedReader {
    /// Reads the rows in `ranges` from `chunks`, which are some of the column's leaves in `group`.
    pub fn new(
        (metadata, group): (&ParquetMetaData, &RowGroupMetaData),
        column: &FileColumn,
        chunks: Vec<(usize, Pages)>,
        ranges: &[Range<usize>],
    ) -> Result<Self> {
        let (rows, schema) = (group.num_rows() as usize, &column.schema);
        let sizes =
            chunks.iter().map(|(leaf, _)| group.column(*leaf).uncompressed_size().max(0) as usize);
        let row_bytes = sizes.fold(0, usize::saturating_add) / rows.max(1);
        let batch_rows = (4 * BLOCK_BYTES / row_bytes.max(1)).clamp(1, BLOCK_ROWS);
        let chunks: Vec<_> =
            chunks.into_iter().map(|(leaf, pages)| (leaf - column.leaves.start, pages)).collect();
        let mask = ProjectionMask::leaves(schema, chunks.iter().map(|(leaf, _)| *leaf));
        let hint = vec![column.arrow.clone()].into();
        let levels =
            parquet_to_arrow_field_levels(schema, mask, Some(&hint)).map_err(from_parquet)?;
        let selection = (ranges.first() != Some(&(0..rows)))
            .then(|| RowSelection::from_consecutive_ranges(ranges.iter().cloned(), rows));
        let group = Group { metadata, group, chunks: Mutex::new(chunks) };
        let batches = ParquetRecordBatchReader::try_new_with_row_groups(
            &levels, &group, batch_rows, selection,
        );
        Ok(Self { batches: batches.map_err(from_parquet)?, calendar: column.calendar, ready: None })
    }

    /// Starts a window `passed` rows after the last one's start, and gives how long it may be.
    pub fn advance(&mut self, passed: usize) -> Result<usize> {
        let rest = self.ready.take().map(|ready| ready.slice(passed, ready.len() - passed));
        let ready = match rest.filter(|rest| !rest.is_empty()) {
            Some(rest) => rest,
            None => {
                let batch = guarded(|| Ok(self.batches.next())).map_err(from_parquet)?;
                let batch = batch.transpose().map_err(from_arrow)?;
                let column = batch.and_then(|batch| batch.columns().first().cloned());
                column.ok_or_else(|| damaged("a column has fewer rows than its row group"))?
            }
        };
        Ok(self.ready.insert(ready).len())
    }

    /// The `rows`, or all, of the current window, which has `len` rows.
    pub fn take(
        &self,
        len: usize,
        rows: Option<&[u32]>,
        wanted: (&Field, &Fields),
        faults: &mut Vec<Fault>,
    ) -> Result<Column> {
        let ready = self.ready.as_ref().ok_or_else(|| Error::internal("no window was started"))?;
        let mut array = ready.slice(0, len);
        if let Some(rows) = rows {
            let rows = arrow_array::UInt32Array::from(rows.to_vec());
            array = arrow_select::take::take(&array, &rows, None).map_err(from_arrow)?;
        }
        import(&array, wanted, self.calendar, None, faults)
    }
}

fn from_arrow(error: ArrowError) -> Error {
    match error {
        ArrowError::ExternalError(source) => from_parquet(ParquetError::External(source)),
        ArrowError::ParquetError(what) => damaged(what),
        other => damaged(other),
    }
}

/// One row group, as the Arrow reader wants it.
struct Group<'a> {
    metadata: &'a ParquetMetaData,
    group: &'a RowGroupMetaData,
    chunks: Mutex<Vec<(usize, Pages)>>,
}

impl RowGroups for Group<'_> {
    fn num_rows(&self) -> usize {
        self.group.num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let mut chunks = lock(&self.chunks);
        let position = chunks.iter().position(|(own, _)| *own == leaf);
        Ok(Box::new(OneChunk(position.map(|at| chunks.swap_remove(at).1))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}

struct OneChunk(Option<Pages>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

impl PageIterator for OneChunk {}
