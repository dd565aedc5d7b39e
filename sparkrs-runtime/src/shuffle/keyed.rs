//! Rows that travel with their keys, so that a key's closure runs once for each row.

use serde::{Deserialize, Serialize};

use crate::closure::{BoundRun, Run};
use crate::column::{Block, Column};
use crate::error::Result;
use crate::schema::{Field, Fields, Path};
use crate::task::{BoxStream, stream};

/// The layout of blocks that hold rows and their keys. A part of a key that is only a copy of a
/// field is stored once, in the row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keyed {
    /// The type of the keys.
    pub key: Field,
    /// Gives the parts of a key that are not copies.
    computed: BoundRun,
    /// Each is (path in the key, path in the row).
    copies: Vec<(Path, Path)>,
    carried: Fields,
}

impl Keyed {
    /// For the `needed` fields of rows whose keys `key` gives.
    pub fn new(key: &Run, needed: &Fields, optimized: bool) -> Self {
        let field = Field::clone(key.output());
        let mut copies = Vec::new();
        let mut pending = if optimized { vec![Path::new()] } else { Vec::new() };
        while let Some(path) = pending.pop() {
            let part = field.at(&path);
            match key.source_of(&path) {
                Some(source) => copies.push((path, source)),
                None if part.nullable => {}
                None => {
                    pending.extend((0..part.children().len()).map(|at| [&path[..], &[at]].concat()))
                }
            }
        }
        let rest = copies.iter().fold(Fields::All, |rest, (path, _)| rest.without(path, &field));
        let carried = needed.union(&Fields::of(copies.iter().map(|(_, source)| source)));
        Self { computed: key.bind(&rest, optimized), key: field, copies, carried }
    }

    /// Whether the key's closure may have effects.
    pub fn has_effects(&self) -> bool {
        self.computed.has_effects()
    }

    /// Runs the key's closure, and gives the block of `rows` with their keys.
    pub fn attach(&self, rows: &Block) -> Result<Block> {
        let parts = vec![rows.project(&self.carried), self.computed.evaluate(rows)?];
        Ok(Column::structure(rows.len, parts))
    }

    /// Does [`attach`](Self::attach) for each block of `rows`.
    pub fn attach_all<'a>(&'a self, rows: BoxStream<'a>) -> BoxStream<'a> {
        stream::flat_map(rows, |block, emit| emit(self.attach(&block)?))
    }

    /// The keys in a block that [`attach`](Self::attach) made.
    pub fn keys(&self, block: &Block) -> Column {
        let (rows, mut keys) = (Self::rows(block), block.at(&[1]));
        for (path, source) in &self.copies {
            keys.set(path, &self.key, rows.at(source));
        }
        keys
    }

    /// The rows in a block that [`attach`](Self::attach) made.
    pub fn rows(block: &Block) -> Block {
        block.at(&[0])
    }
}
