//! Blocks that pass from one stage to later ones.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use serde::{Deserialize, Serialize};

use super::StoredBlock;
use crate::error::{Error, Result};

/// Names the output of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StoredId(u64);

/// The output of a stage, in buckets. Tasks can fetch it for as long as this value lives.
#[derive(Debug)]
pub struct Stored {
    id: StoredId,
    buckets: Vec<Vec<StoredBlock>>,
    exchange: Arc<Exchange>,
}

impl Stored {
    /// The name by which tasks fetch it.
    pub fn id(&self) -> StoredId {
        self.id
    }

    /// The number of buckets.
    pub fn buckets(&self) -> usize {
        self.buckets.len()
    }

    /// The number of rows in a bucket.
    pub fn rows(&self, bucket: usize) -> usize {
        self.buckets[bucket].iter().map(StoredBlock::rows).sum()
    }

    /// The size of a bucket's rows in memory.
    pub fn bytes(&self, bucket: usize) -> usize {
        self.buckets[bucket].iter().map(StoredBlock::bytes).sum()
    }

    pub(super) fn bucket(&self, bucket: usize) -> &[StoredBlock] {
        &self.buckets[bucket]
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
    live: Mutex<HashMap<StoredId, Weak<Stored>>>,
}

impl Exchange {
    /// Makes `buckets` available to later tasks.
    pub fn publish(self: &Arc<Self>, buckets: Vec<Vec<StoredBlock>>) -> Arc<Stored> {
        let id = StoredId(self.next.fetch_add(1, Ordering::Relaxed));
        let stored = Arc::new(Stored { id, buckets, exchange: Arc::clone(self) });
        self.live().insert(id, Arc::downgrade(&stored));
        stored
    }

    pub(super) fn find(&self, id: StoredId) -> Result<Arc<Stored>> {
        let found = self.live().get(&id).and_then(Weak::upgrade);
        found.ok_or_else(|| Error::internal("a stage's output was dropped before it was read"))
    }

    fn live(&self) -> MutexGuard<'_, HashMap<StoredId, Weak<Stored>>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
