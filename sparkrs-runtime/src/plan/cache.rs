//! Partitions that are kept when they are first computed, and read from there by later jobs.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use crate::column::Column;
use crate::error::Result;
use crate::ship::{Handle, part};
use crate::stage::{Inputs, Operator, Pipeline};
use crate::task::{BoxStream, StoredBlock, Task, Update, stream};

/// Where a persisted dataset's partitions are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StorageLevel {
    /// Nowhere: every job computes them.
    #[default]
    None,
    /// In memory. One that does not fit is computed again when it is needed.
    MemoryOnly,
    /// In memory, and on disk as far as they do not fit.
    MemoryAndDisk,
    /// On disk.
    DiskOnly,
}

/// As Spark prints the level of that name.
impl fmt::Display for StorageLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = match self {
            Self::None => "",
            Self::MemoryOnly => "memory, deserialized, ",
            Self::MemoryAndDisk => "disk, memory, deserialized, ",
            Self::DiskOnly => "disk, ",
        };
        write!(f, "StorageLevel({places}1 replicas)")
    }
}

type Partitions = Handle<Mutex<Vec<Option<Arc<Vec<StoredBlock>>>>>>;

/// The mark that `persist` puts on a node. Dropping it frees the partitions.
pub struct Cache {
    pub(super) level: StorageLevel,
    partitions: Partitions,
    /// The way to the rows, once a job has planned it.
    pub(super) pipeline: OnceLock<Pipeline>,
}

impl Cache {
    pub(super) fn new(level: StorageLevel, partitions: usize) -> Self {
        Self {
            level,
            partitions: Handle::new(Mutex::new(vec![None; partitions])),
            pipeline: OnceLock::new(),
        }
    }

    /// The rows of `input`, from here where they have been kept.
    pub(super) fn over(&self, input: Pipeline) -> Pipeline {
        let operator = part!(Cached { level: self.level, partitions: self.partitions.clone() } => dyn Operator);
        self.pipeline.get_or_init(|| input.then_filter(operator)).clone()
    }
}

/// Shuffles that were saved for reuse may still hold the operator, which then keeps nothing.
impl Drop for Cache {
    fn drop(&mut self) {
        self.partitions.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

/// A partition that a task computed. It is kept only once its accumulators have counted, or a
/// retry would find it and count nothing.
struct Computed(Partitions, usize, Vec<StoredBlock>);

impl Update for Computed {
    fn commit(self: Box<Self>) -> Result<()> {
        let mut partitions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = partitions.get_mut(self.1) {
            *slot = Some(Arc::new(self.2));
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Cached {
    level: StorageLevel,
    partitions: Partitions,
}

impl Cached {
    /// Drops the partitions that have lost a block, which the stage computes when it runs again.
    fn forget_damaged(&self) {
        for slot in self.partitions.lock().unwrap_or_else(PoisonError::into_inner).iter_mut() {
            slot.take_if(|blocks| !blocks.iter().all(StoredBlock::is_intact));
        }
    }

    /// Keeps `block`, unless it may only be in memory and does not fit.
    fn keep(&self, block: Column, task: &Task) -> Result<Option<StoredBlock>> {
        let budget = &task.worker.budget;
        let kept = match self.level {
            StorageLevel::DiskOnly => Some(StoredBlock::on_disk(&block, budget)?),
            StorageLevel::MemoryAndDisk => Some(StoredBlock::new(block, budget)?),
            _ => StoredBlock::in_memory(&block, budget),
        };
        task.metrics().spilled_bytes += kept.as_ref().map_or(0, StoredBlock::spilled_bytes);
        Ok(kept)
    }
}

impl Operator for Cached {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let found =
            self.partitions.lock().unwrap_or_else(PoisonError::into_inner).get(partition).cloned();
        let blocks = match found {
            None => return inputs.open(0, partition),
            Some(blocks) => blocks,
        };
        if let Some(blocks) = blocks {
            let mut positions = 0..blocks.len();
            return Ok(task.read(move || {
                positions
                    .next()
                    .map(|position| blocks[position].load().inspect_err(|_| self.forget_damaged()))
            }));
        }
        let (mut input, mut kept) = (inputs.open(0, partition)?, Some(Vec::new()));
        Ok(stream::from_steps(move |emit| {
            let more = input.advance(&mut |block| {
                if let Some(blocks) = kept.as_mut().filter(|_| !block.is_empty()) {
                    match self.keep(Column::concat([&block]), task)? {
                        Some(block) => blocks.push(block),
                        None => kept = None,
                    }
                }
                emit(block)
            })?;
            if let Some(blocks) = kept.take_if(|_| !more) {
                task.leave(Computed(self.partitions.clone(), partition, blocks));
            }
            Ok(more)
        }))
    }

    /// What it keeps outlasts a stage that read only some partitions, and so checked no guess after them.
    fn has_effects(&self) -> bool {
        true
    }
}
