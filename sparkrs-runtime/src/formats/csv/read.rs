//! Reading CSV files.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::header::Layout;
use super::records::Table;
use super::splits;
use crate::column::Column;
use crate::error::{Error, Result};
use crate::formats::names::loose;
use crate::formats::textual::infer::{Evidence, between, shares};
use crate::formats::textual::render::not_flat;
use crate::formats::textual::{Decoder, Fault, Pieces, Reading, Records, Spelling};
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

    /// The file from its first record on, unless it is empty.
    fn open<'a>(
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

    fn spelling(&self, layout: &Layout) -> Result<Spelling> {
        Spelling::new(&self.0.options, layout.decimal_mark(&self.0.options))
    }

    fn settled(&self, file: &InputFile, wanted: &[Field], cuts: &[u64]) -> Result<Vec<u64>> {
        match self.open(file, wanted)? {
            Some((pieces, layout)) if pieces.is_direct() => {
                splits::settle(pieces, &self.0, layout.dialect, cuts)
            }
            _ => Ok(cuts.to_vec()),
        }
    }

    /// What each share of `file` says of its columns.
    fn observe_file(&self, file: &InputFile) -> Result<Vec<Vec<(String, Evidence)>>> {
        let mut cuts = shares(file);
        if let [_, inner @ .., _] = &mut cuts[..]
            && !inner.is_empty()
        {
            inner.copy_from_slice(&self.settled(file, &[], inner)?);
        }
        between(&cuts).into_par_iter().map(|range| self.observe(file, range)).collect()
    }

    fn observe(&self, file: &InputFile, range: Range<u64>) -> Result<Vec<(String, Evidence)>> {
        let Some((mut pieces, layout)) = self.open(file, &[])? else { return Ok(Vec::new()) };
        splits::restrict(&mut pieces, &Split { range, settled: true }, &layout)?;
        let (spelling, width) = (self.spelling(&layout)?, layout.names.len());
        let mut table = Table::new(layout.dialect, width, false);
        let (mut columns, mut rows) = (vec![Evidence::default(); width], Vec::new());
        while !columns.iter().all(|column| column.is_text())
            && table.next_piece(&mut pieces, &mut rows)?.is_some()
        {
            for (position, column) in columns.iter_mut().enumerate().filter(|(_, c)| !c.is_text()) {
                column.observe_cells(&table.cells(position, &rows, false), &spelling);
            }
        }
        // Separators at the end of every line make no column.
        let mut columns: Vec<_> = layout.names.into_iter().zip(columns).collect();
        while self.0.options.header
            && let [rest @ .., (name, evidence)] = &columns[..]
            && *evidence == Evidence::default()
            && *name == format!("_c{}", rest.len())
        {
            columns.pop();
        }
        Ok(columns)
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
        let files: Vec<_> =
            files.par_iter().map(|file| self.observe_file(file)).collect::<Result<_>>()?;
        let (mut columns, mut positions) = (Vec::<(String, Evidence)>::new(), HashMap::new());
        for share in files.into_iter().flatten() {
            let (known, names): (_, Vec<_>) =
                (columns.len(), share.iter().map(|c| c.0.clone()).collect());
            for (name, evidence) in share {
                // A column that another file spells differently is read into that one's field.
                let respelt = || {
                    let same = |(other, _): &(String, _)| {
                        !names.contains(other) && loose(other) == loose(&name)
                    };
                    columns[..known].iter().position(same).filter(|_| !loose(&name).is_empty())
                };
                let position =
                    positions.get(&name).copied().or_else(respelt).unwrap_or(columns.len());
                positions.insert(name.clone(), position);
                match columns.get_mut(position) {
                    Some((_, all)) => *all = all.merge(evidence),
                    None => columns.push((name, evidence)),
                }
            }
        }
        let field = |(name, evidence): (String, Evidence)| {
            Field::new(name, evidence.data_type()).nullable()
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
