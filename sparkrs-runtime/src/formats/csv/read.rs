//! Reading CSV files.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::header::Layout;
use super::infer::Learn;
use super::records::Table;
use super::splits;
use crate::column::Column;
use crate::error::{Error, Result};
use crate::formats::survey::Extent;
use crate::formats::textual::render::not_flat;
use crate::formats::textual::{Decoder, Fault, Pieces, Profile, Reading, Records, Spelling};
use crate::formats::{ReadFormat, ScanRequest, Split, Splitting, TextOptions, missing_column};
use crate::schema::{Field, Schema};
use crate::stores::InputFile;
use crate::task::{BoxStream, Task, stream};

/// The rows that a piece should hold, so that the work for each column of a block is spread.
const PIECE_ROWS: usize = 512;

/// Reads CSV files.
#[derive(Debug, Serialize, Deserialize)]
pub struct CsvRead(Reading);

impl CsvRead {
    /// A reader with these options.
    pub fn new(options: TextOptions) -> Self {
        Self(Reading::new(options))
    }

    pub(super) fn options(&self) -> &TextOptions {
        &self.0.options
    }

    /// The file from its first record on, unless it is empty.
    pub(super) fn open<'a>(
        &'a self,
        file: &'a InputFile,
        wanted: &[Field],
    ) -> Result<Option<(Pieces<'a>, Layout)>> {
        if let Some(nested) = wanted.iter().find(|field| field.data_type.is_nested()) {
            return Err(not_flat(nested));
        }
        let mut pieces = self.0.open(file)?;
        Ok(Layout::find(&mut pieces, &self.0.options, wanted)?.map(|layout| (pieces, layout)))
    }

    pub(super) fn spelling(&self, layout: &Layout) -> Result<Spelling> {
        Spelling::new(&self.0.options, layout.decimal_mark(&self.0.options))
    }

    pub(super) fn settled(
        &self,
        file: &InputFile,
        wanted: &[Field],
        cuts: &[u64],
    ) -> Result<Vec<u64>> {
        match self.open(file, wanted)? {
            Some((pieces, layout)) if pieces.is_direct() => {
                splits::settle(pieces, &self.0, layout.dialect, cuts)
            }
            _ => Ok(cuts.to_vec()),
        }
    }
}

impl ReadFormat for CsvRead {
    fn name(&self) -> &'static str {
        "csv"
    }

    fn columns(&self, file: &InputFile, wanted: &[Field]) -> Result<Option<Vec<String>>> {
        let Some((_, layout)) = self.open(file, wanted)? else { return Ok(None) };
        self.spelling(&layout)?;
        Ok(Some(layout.names))
    }

    fn infer(&self, files: &[InputFile]) -> Result<Schema> {
        let columns = self.observe(files, Extent::All, Learn::Type)?.columns;
        let field = |(name, profile): (String, Profile)| {
            Field::new(name, profile.evidence.data_type()).nullable()
        };
        Ok(Schema::new(columns.into_iter().map(field)))
    }

    fn splitting(&self, file: &InputFile) -> Splitting {
        self.0.splitting(file, Splitting::Guessed)
    }

    fn settle(&self, file: &InputFile, request: &ScanRequest, cuts: &[u64]) -> Result<Vec<u64>> {
        self.settled(file, &request.columns, cuts)
    }

    fn scan<'a>(
        &'a self,
        file: &'a InputFile,
        split: &Split,
        request: &ScanRequest,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let decoder = Decoder::new(request, task);
        let Some((mut pieces, layout)) = self.open(file, &request.columns)? else {
            return Ok(stream::from_blocks([]));
        };
        let in_file = |error: Error| error.at(file);
        let positions = layout.positions(&request.columns).map_err(in_file)?;
        let mut columns = request.columns.iter().zip(&positions);
        if let Some((field, _)) =
            columns.find(|(field, found)| found.is_none() && field.is_required())
        {
            return Err(in_file(missing_column(&field.name, &layout.names)));
        }
        splits::restrict(&mut pieces, split, &layout)?;
        let keeps_empty = request.columns.iter().all(|field| field.nullable);
        let mut table = Table::new(layout.dialect, layout.names.len(), keeps_empty);
        let (spelling, mut rows) = (self.spelling(&layout)?, Vec::new());
        let parsed = |index: &usize| !decoder.parsed.child(*index).is_none();
        let many_columns = (0..positions.len()).filter(parsed).count() > 32;
        Ok(stream::from_steps(move |emit| {
            let Some(bad) = table.next_piece(&mut pieces, &mut rows)? else { return Ok(false) };
            let fields = &decoder.request.columns;
            if many_columns {
                pieces.widen(PIECE_ROWS * table.record_bytes(rows.len()));
            }
            let mut records =
                Matched { table: &table, fields, positions: &positions, spelling: &spelling };
            decoder.deliver(&mut pieces, &mut records, &rows, bad, emit).map(|()| true)
        }))
    }
}

/// A piece's records, with the place of each of the request's columns in them.
struct Matched<'a> {
    table: &'a Table,
    fields: &'a [Field],
    positions: &'a [Option<usize>],
    spelling: &'a Spelling,
}

impl Records for Matched<'_> {
    fn column(&mut self, index: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Column {
        let field = &self.fields[index];
        let Some(position) = self.positions[index] else {
            return Column::missing(field, rows.len());
        };
        let cells = self.table.cells(position, rows, field.nullable);
        self.spelling.parse(&field.name, field, cells, faults)
    }

    fn extent(&self, row: u32) -> Range<usize> {
        self.table.extent(row)
    }
}
