//! Keys taken at even steps through a partition's bytes.

use serde::{Deserialize, Serialize};

use crate::column::{Column, Data, StringsBuilder};

/// The bytes of rows that a key stands for until a sample is first thinned.
const FIRST_STEP: usize = 4 << 10;

/// The keys that the samples of all partitions aim at together.
const TOTAL_KEYS: usize = 1 << 16;

/// The size at which a sample of long keys is thinned.
const MAX_BYTES: usize = 4 << 20;

/// The bytes of a string that [`shortened`] keeps.
const PREFIX_BYTES: usize = 256;

/// `keys` with only the start of each long string. That is as good a place to cut at, unless many
/// keys start alike, and it keeps the samples of all partitions small together.
pub(super) fn shortened(mut keys: Column) -> Column {
    match &mut keys.data {
        Data::Strings(strings) if strings.iter().any(|value| value.len() > PREFIX_BYTES) => {
            let mut starts = StringsBuilder::default();
            strings.iter().for_each(|all| starts.push_bytes(&all[..all.len().min(PREFIX_BYTES)]));
            *strings = starts.finish();
        }
        Data::Struct(children) => *children = children.drain(..).map(shortened).collect(),
        _ => {}
    }
    keys
}

/// Some keys of one partition, the same ones on every attempt.
#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    /// The number of rows seen.
    pub(super) rows: usize,
    /// Their size.
    pub(super) bytes: usize,
    pub(super) keys: Vec<Column>,
    /// The position of each key's row in its partition.
    pub(super) positions: Vec<u64>,
    /// The bytes of rows that each key stands for.
    pub(super) step: usize,
    key_bytes: usize,
    max_keys: usize,
}

impl Sample {
    /// An empty sample of one of `partitions` partitions.
    pub(super) fn new(partitions: usize) -> Self {
        Self {
            rows: 0,
            bytes: 0,
            keys: Vec::new(),
            positions: Vec::new(),
            step: FIRST_STEP,
            key_bytes: 0,
            max_keys: (TOTAL_KEYS / partitions).max(64),
        }
    }

    /// Notes rows that have these `keys` and take `bytes`.
    pub(super) fn add(&mut self, keys: &Column, bytes: usize) {
        let count = (self.bytes + bytes).div_ceil(self.step) - self.bytes.div_ceil(self.step);
        // Rows longer than a step would count for too little.
        if count > keys.len {
            self.thin();
            return self.add(keys, bytes);
        }
        // Each key is taken at its own offset into its step, so that a period in the rows is no trap.
        let jitter = |at: usize| (self.rows + at).wrapping_mul(0x9E37_79B1) % keys.len;
        let taken = (0..count).map(|at| ((at * keys.len + jitter(at)) / count) as u32);
        let taken: Vec<_> = taken.collect();
        if count > 0 {
            self.positions.extend(taken.iter().map(|&row| self.rows as u64 + u64::from(row)));
            self.keep(&keys.take(&taken));
        }
        (self.rows, self.bytes) = (self.rows + keys.len, self.bytes + bytes);
        if self.positions.len() > self.max_keys
            || self.key_bytes > MAX_BYTES && self.positions.len() > 8
        {
            self.thin();
        }
    }

    fn keep(&mut self, keys: &Column) {
        self.key_bytes += keys.bytes();
        self.keys.push(Column::concat([keys]));
    }

    /// Drops every other key.
    fn thin(&mut self) {
        let all = Column::concat(&std::mem::take(&mut self.keys));
        self.key_bytes = 0;
        self.keep(&all.take(&Vec::from_iter((0..all.len as u32).step_by(2))));
        self.positions = self.positions.iter().copied().step_by(2).collect();
        self.step *= 2;
    }
}
