//! The task code that reads files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::columns::Origin;
use super::partitions::Piece;
use crate::column::{Block, Column, Data};
use crate::error::Result;
use crate::formats::{ReadFormat, ScanRequest, Split, Splitting};
use crate::locks::lock;
use crate::schema::{Field, StructType, layout};
use crate::ship::{Part, part};
use crate::stage::{Inputs, Operator};
use crate::stores::InputFile;
use crate::task::{BoxStream, Task, stream};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scan {
    pub format: Part<dyn ReadFormat>,
    pub files: Vec<InputFile>,
    pub partitions: Vec<Vec<Piece>>,
    pub request: ScanRequest,
    /// `None` if the format's blocks are already the rows.
    pub assembly: Option<Assembly>,
    pub dynamic: Option<StructType>,
    /// Kept for the later stages of a `take` or an `iter`.
    #[serde(skip)]
    pub settled: Arc<Mutex<Option<Settled>>>,
}

/// A scan without guesses in this many of its first partitions.
type Settled = (Part<dyn Operator>, usize);

/// How rows are made of the format's columns and each file's constants.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Assembly {
    pub origins: Vec<Origin>,
    pub constants: Column,
    pub row: Field,
}

impl Assembly {
    fn rows(&self, stored: &Block, file: usize) -> Result<Block> {
        let column = |origin: &Origin| match *origin {
            Origin::Stored(index) => stored.at(&[index]),
            Origin::Constant(index) => {
                repeated(&self.constants.children()[index], file, stored.len)
            }
        };
        let columns = Column::structure(stored.len, self.origins.iter().map(column).collect());
        layout::nest(&columns, &self.row)
    }
}

/// `len` times value `index` of `column`. Text is one entry of a dictionary that all files share.
fn repeated(column: &Column, index: usize, len: usize) -> Column {
    if matches!(column.data, Data::Absent) {
        return Column::absent(len);
    }
    let indices = vec![index as u32; len];
    let valid = column.is_null(index).then(|| vec![false; len].into());
    match column.strings() {
        Some(strings) => Column::from(strings.with_codes(indices.into())),
        None => column.take(&indices),
    }
    .with_valid(valid)
}

impl Operator for Scan {
    fn open<'a>(
        &'a self,
        partition: usize,
        _: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        self.request.bad_rows.begin(task);
        let dynamic = self.dynamic.clone().map(Arc::new);
        Ok(stream::chain(&self.partitions[partition], move |piece| {
            task.check_stopped()?;
            let file = &self.files[piece.file];
            let blocks = self.format.scan(file, &piece.split, &self.request, task)?;
            let dynamic = dynamic.clone();
            Ok(stream::flat_map(blocks, move |mut block, emit| {
                if let Some(assembly) = &self.assembly {
                    block = assembly.rows(&block, piece.file).map_err(|error| error.at(file))?;
                } else if self.request.needed.is_none() {
                    block = Column::absent(block.len);
                }
                if dynamic.is_some() {
                    block.dynamic.clone_from(&dynamic);
                }
                emit(block)
            }))
        }))
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn file_bytes(&self) -> u64 {
        let ranges = self.partitions.iter().flatten().map(|piece| &piece.split.range);
        ranges.map(|range| range.end.saturating_sub(range.start)).sum()
    }

    fn settle(&self, partitions: usize) -> Result<Option<Part<dyn Operator>>> {
        let known = lock(&self.settled).clone();
        let (wanted, done) =
            (partitions.min(self.partitions.len()), known.as_ref().map_or(0, |known| known.1));
        if wanted <= done {
            return Ok(known.map(|(settled, _)| settled));
        }
        // Each file is read from its start again, so stages that go through it settle ever more.
        let partitions = wanted.max(4 * done).min(self.partitions.len());
        let mut guesses = BTreeMap::<usize, BTreeSet<u64>>::new();
        for Piece { file, split } in self.partitions[..partitions].iter().flatten() {
            let (input, ends) = (&self.files[*file], [split.range.start, split.range.end]);
            for cut in ends.into_iter().filter(|cut| (1..input.size()).contains(cut)) {
                if !split.settled && self.format.splitting(input) == Splitting::Guessed {
                    guesses.entry(*file).or_default().insert(cut);
                }
            }
        }
        if guesses.is_empty() {
            return Ok(None);
        }
        let settle = |(file, cuts): (usize, BTreeSet<u64>)| {
            let cuts = Vec::from_iter(cuts);
            let starts = self.format.settle(&self.files[file], &self.request, &cuts)?;
            Ok((file, cuts.into_iter().zip(starts).collect()))
        };
        let starts: BTreeMap<usize, BTreeMap<u64, u64>> =
            guesses.into_par_iter().map(settle).collect::<Result<_>>()?;
        let mut settled = Self { settled: Arc::default(), ..self.clone() };
        for Piece { file, split } in settled.partitions[..partitions].iter_mut().flatten() {
            if let Some(starts) = starts.get(file) {
                let place = |cut| starts.get(&cut).copied().unwrap_or(cut);
                *split = Split {
                    range: place(split.range.start)..place(split.range.end),
                    settled: true,
                };
            }
        }
        let settled = part!(settled => dyn Operator);
        *lock(&self.settled) = Some((settled.clone(), partitions));
        Ok(Some(settled))
    }
}
