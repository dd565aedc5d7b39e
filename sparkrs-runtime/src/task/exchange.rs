//! Blocks that pass from one stage to later ones.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, Weak};

use serde::{Deserialize, Serialize};

use super::StoredBlock;
use crate::error::{Error, Result};

/// Names the output of a stage. Later outputs have greater names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredId(u64);

/// The task that made some blocks.
#[derive(Clone)]
pub struct Origin {
    /// The task's partition.
    pub partition: usize,
    /// What it takes to run the task again.
    pub producer: Arc<dyn Any + Send + Sync>,
}

/// Blocks in the order of their partitions, each with that partition.
type Bucket = Vec<(usize, Arc<StoredBlock>)>;

/// The output of a stage, in buckets. Tasks can fetch it for as long as this value lives.
pub struct Stored {
    id: StoredId,
    buckets: RwLock<Vec<Bucket>>,
    /// Only the tasks that have blocks on disk: the others' inputs need not be kept.
    origins: Vec<Origin>,
    exchange: Arc<Exchange>,
}

impl Stored {
    /// The name by which tasks fetch it.
    pub fn id(&self) -> StoredId {
        self.id
    }

    /// The number of buckets.
    pub fn buckets(&self) -> usize {
        self.read().len()
    }

    /// The number of rows in a bucket.
    pub fn rows(&self, bucket: usize) -> usize {
        self.read()[bucket].iter().map(|(_, block)| block.rows()).sum()
    }

    /// The size of a bucket's rows in memory.
    pub fn bytes(&self, bucket: usize) -> usize {
        self.read()[bucket].iter().map(|(_, block)| block.bytes()).sum()
    }

    /// The tasks that have a block that can no longer be read. It reads all that are on disk.
    pub fn damaged(&self) -> Vec<Origin> {
        let buckets = self.read();
        let lost = buckets.iter().flatten().filter(|(_, block)| !block.is_intact());
        let lost: std::collections::HashSet<_> = lost.map(|(partition, _)| *partition).collect();
        self.origins.iter().filter(|origin| lost.contains(&origin.partition)).cloned().collect()
    }

    /// Puts `blocks` in the place of all that the task `origin` made before.
    pub fn replace(&self, origin: &Origin, blocks: Vec<(usize, StoredBlock)>) {
        let mut buckets = self.buckets.write().unwrap_or_else(PoisonError::into_inner);
        buckets
            .iter_mut()
            .for_each(|bucket| bucket.retain(|(partition, _)| *partition != origin.partition));
        for (bucket, block) in blocks {
            let position =
                buckets[bucket].partition_point(|(partition, _)| *partition <= origin.partition);
            buckets[bucket].insert(position, (origin.partition, Arc::new(block)));
        }
    }

    pub(super) fn bucket(&self, bucket: usize) -> Vec<Arc<StoredBlock>> {
        self.read()[bucket].iter().map(|(_, block)| Arc::clone(block)).collect()
    }

    fn read(&self) -> RwLockReadGuard<'_, Vec<Bucket>> {
        self.buckets.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        self.exchange.live().remove(&self.id);
    }
}

/// The stage outputs that tasks can fetch.
#[derive(Debug, Default)]
pub struct Exchange {
    next: AtomicU64,
    live: Mutex<BTreeMap<StoredId, Weak<Stored>>>,
}

impl Exchange {
    /// Makes the blocks of `tasks`, which are in order, available to later tasks in `count` buckets.
    pub fn publish(
        self: &Arc<Self>,
        tasks: impl Iterator<Item = (Origin, Vec<(usize, StoredBlock)>)>,
        count: usize,
    ) -> Arc<Stored> {
        let (mut buckets, mut origins) = (vec![Bucket::new(); count], Vec::new());
        for (origin, blocks) in tasks {
            let (partition, spilled) =
                (origin.partition, blocks.iter().any(|(_, block)| block.spilled_bytes() > 0));
            origins.extend(spilled.then_some(origin));
            blocks
                .into_iter()
                .for_each(|(bucket, block)| buckets[bucket].push((partition, Arc::new(block))));
        }
        let id = StoredId(self.next.fetch_add(1, Ordering::Relaxed));
        let stored =
            Arc::new(Stored { id, buckets: buckets.into(), origins, exchange: Arc::clone(self) });
        self.live().insert(id, Arc::downgrade(&stored));
        stored
    }

    /// Every output that lives, oldest first.
    pub fn all(&self) -> Vec<Arc<Stored>> {
        self.live().values().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn find(&self, id: StoredId) -> Result<Arc<Stored>> {
        let found = self.live().get(&id).and_then(Weak::upgrade);
        found.ok_or_else(|| Error::internal("a stage's output was dropped before it was read"))
    }

    fn live(&self) -> MutexGuard<'_, BTreeMap<StoredId, Weak<Stored>>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
