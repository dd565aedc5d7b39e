//! Reading JSON files.

use std::collections::HashSet;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::columns::{ColumnReader, Source};
use super::infer::{Checking, KeySearch, MAX_KEYS, Seen};
use super::objects::{Objects, Visitor};
use super::shape::Shape;
use super::syntax::{Json, Parsed};
use crate::column::{BLOCK_ROWS, Column};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::names::loose;
use crate::formats::textual::infer::{between, shares};
use crate::formats::textual::numbers::DecimalMark;
use crate::formats::textual::{Checked, Decoder, Fault, Reading, Records, Spelling};
use crate::formats::{ReadFormat, ScanRequest, Split, Splitting, TextOptions, missing_column};
use crate::schema::{DataType, Field, Schema};
use crate::stores::InputFile;
use crate::task::{BoxStream, Task, stream};

/// The most values that a batch notes the places of.
const BATCH_VALUES: usize = 1 << 16;

/// Reads JSON Lines, and files that hold an array of objects or objects that take several lines.
#[derive(Debug, Serialize, Deserialize)]
pub struct JsonRead(Reading);

impl JsonRead {
    /// A reader with these options, of which it uses `encoding`, `skip_lines`, `null_values` and
    /// `time_zone`.
    pub fn new(options: TextOptions) -> Self {
        Self(Reading::new(options))
    }

    fn spelling(&self) -> Result<Spelling> {
        Spelling::new(&self.0.options, DecimalMark::LikelyPoint)
    }

    /// The type of the records in `range`, and the error for the first that is bad.
    fn observe(&self, file: &InputFile, range: &Range<u64>) -> Result<(Seen, Option<Error>)> {
        let (mut objects, mut seen, mut error) =
            (Objects::open(&self.0, file, range)?, Seen::Null, None);
        while let Some(bad) = objects.next_batch(BLOCK_ROWS, &mut Checking)? {
            let pieces = &mut objects.pieces;
            if let (Seen::Null, None, 0, [first, ..]) = (&seen, &error, range.start, &bad[..]) {
                let offset = pieces.offset() + first.extent.start as u64;
                error = Some(pieces.error_at(offset, ErrorKind::BadRow, &first.reason));
            }
            seen.observe_batch(&objects)?;
        }
        Ok((seen, error))
    }
}

impl ReadFormat for JsonRead {
    fn name(&self) -> &'static str {
        "json"
    }

    fn columns(&self, file: &InputFile, wanted: &[Field]) -> Result<Option<Vec<String>>> {
        self.spelling()?;
        let mut objects = Objects::open(&self.0, file, &(0..file.size()))?;
        let (mut search, mut any) = (KeySearch::new(wanted), false);
        while objects.next_batch(BLOCK_ROWS, &mut search)?.is_some() {
            any |= !objects.extents.is_empty();
            if any && search.missing.is_empty() {
                break;
            }
        }
        // Keys are matched object by object, so two spellings in one file need not be rivals.
        let exact: HashSet<_> = wanted.iter().map(|field| &field.name).collect();
        let mut spelt = HashSet::new();
        search.names.retain(|name| exact.contains(name) || spelt.insert(loose(name)));
        Ok(any.then_some(search.names))
    }

    fn check_nested(&self, files: &[InputFile], wanted: &[Field]) -> Result<()> {
        // `columns` answers for the top level, so nothing there counts as optional.
        let required = |field: &Field| Field { nullable: false, ..field.clone() };
        let (row, mut seen) = (Field::structure(wanted.iter().map(required).collect()), Seen::Null);
        let all_met = |seen: &Seen| seen.absent_fields(&row).is_empty();
        for file in files {
            if all_met(&seen) {
                return Ok(());
            }
            let mut objects = Objects::open(&self.0, file, &(0..file.size()))?;
            while !all_met(&seen) && objects.next_batch(BLOCK_ROWS, &mut Checking)?.is_some() {
                seen.observe_batch(&objects)?;
            }
        }
        let misspelt = seen.absent_fields(&row).into_iter().find(|(_, keys)| !keys.is_empty());
        misspelt.map_or(Ok(()), |(field, keys)| Err(missing_column(&field.name, &keys)))
    }

    fn infer(&self, files: &[InputFile]) -> Result<Schema> {
        let ranges = |file| between(&shares(file)).into_iter().map(move |range| (file, range));
        let ranges: Vec<_> = files.iter().flat_map(ranges).collect();
        let found = ranges.par_iter().map(|(file, range)| self.observe(file, range));
        let (mut all, mut first_error) = (Seen::Null, None);
        for (seen, error) in found.collect::<Result<Vec<_>>>()? {
            all.merge(seen);
            first_error = first_error.or(error);
        }
        match all {
            Seen::Null => first_error.map_or(Ok(Schema::default()), Err),
            Seen::Object(keys) if keys.is_empty() => Ok(Schema::default()),
            all => match all.data_type() {
                DataType::Struct(structure) => Ok(Schema::new(structure.fields)),
                _ => {
                    let message = format!(
                        "the objects have over {MAX_KEYS} different keys; read them into a struct"
                    );
                    Err(Error::new(ErrorKind::Unsupported, message))
                }
            },
        }
    }

    fn splitting(&self, file: &InputFile) -> Splitting {
        self.0.splitting(file, Splitting::Exact)
    }

    fn scan<'a>(
        &'a self,
        file: &'a InputFile,
        split: &Split,
        request: &ScanRequest,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let (decoder, spelling) = (Decoder::new(request, task), self.spelling()?);
        let mut objects = Objects::open(&self.0, file, &split.range)?;
        let mut shape = Shape::new(&request.columns, &decoder.parsed);
        let mut readers = ColumnReader::of_fields("", &request.columns, &decoder.parsed);
        let limit = (BATCH_VALUES / readers.iter().flatten().count().max(1)).clamp(1, BLOCK_ROWS);
        let mut rows = Vec::new();
        Ok(stream::from_steps(move |emit| {
            shape.reset(limit);
            let Some(bad) = objects.next_batch(limit, &mut shape)? else { return Ok(false) };
            let Objects { pieces, extents, used, .. } = &mut objects;
            let text = Checked::new(pieces.buffered().slice(..*used));
            let source = Source { text: &text, spelling: &spelling };
            let mut records = Found { source, shape: &shape, readers: &mut readers, extents };
            rows.extend(rows.len() as u32..extents.len() as u32);
            decoder.deliver(pieces, &mut records, &rows[..extents.len()], bad, emit).map(|()| true)
        }))
    }
}

impl Visitor for Shape {
    #[inline]
    fn object(&mut self, json: Json<'_>, start: usize, row: usize) -> Parsed<usize> {
        self.read(json, start, row)
    }

    fn retract(&mut self, row: usize) {
        self.clear(row);
    }
}

/// A batch of objects, with the places of their values.
struct Found<'a> {
    source: Source<'a>,
    shape: &'a Shape,
    readers: &'a mut [Option<ColumnReader>],
    extents: &'a [Range<usize>],
}

impl Records for Found<'_> {
    fn column(&mut self, index: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Column {
        let Some(reader) = &mut self.readers[index] else { return Column::absent(rows.len()) };
        let values = self.shape.values(index, rows.iter().map(|&row| row as usize));
        reader.read(self.source, &values, faults)
    }

    fn extent(&self, row: u32) -> Range<usize> {
        self.extents[row as usize].clone()
    }
}
