//! A block that waits to be read, in memory or on disk.

use std::sync::Arc;

use crate::column::{Block, Slabs};
use crate::error::Result;
use crate::memory::{Budget, Reservation, Spilled};

/// A block that is counted against the memory budget, or spilled if that has no room for it.
#[derive(Debug)]
pub struct StoredBlock {
    place: Place,
    rows: usize,
    bytes: usize,
}

#[derive(Debug)]
enum Place {
    Memory { block: Block, _reservation: Reservation },
    Disk(Spilled),
}

impl StoredBlock {
    /// Keeps `block` in memory if there is room, and on disk if not.
    pub fn new(block: Block, budget: &Arc<Budget>) -> Result<Self> {
        Self::in_memory(&block, budget).map_or_else(|| Self::on_disk(&block, budget), Ok)
    }

    /// Keeps `block` in memory, if there is room.
    pub fn in_memory(block: &Block, budget: &Arc<Budget>) -> Option<Self> {
        let (rows, bytes, mut reservation) = (block.len, block.bytes(), budget.reservation());
        let fits = reservation.try_resize_idle(bytes);
        fits.then(|| Self {
            place: Place::Memory { block: block.clone(), _reservation: reservation },
            rows,
            bytes,
        })
    }

    /// Keeps `block` on disk.
    pub fn on_disk(block: &Block, budget: &Budget) -> Result<Self> {
        Ok(Self {
            place: Place::Disk(budget.spills().write(block)?),
            rows: block.len,
            bytes: block.bytes(),
        })
    }

    /// Moves the rows to `slabs`, if they are in memory.
    pub(super) fn move_to(&mut self, slabs: &mut Slabs) {
        if let Place::Memory { block, .. } = &mut self.place {
            slabs.keep(block, self.bytes);
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The memory that the rows take when loaded.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The same if the rows are on disk, and else 0.
    pub fn spilled_bytes(&self) -> u64 {
        if matches!(self.place, Place::Disk(_)) { self.bytes as u64 } else { 0 }
    }

    /// Whether the rows can be loaded. It reads them if they are on disk.
    pub fn is_intact(&self) -> bool {
        match &self.place {
            Place::Memory { .. } => true,
            Place::Disk(spilled) => spilled.is_intact(),
        }
    }

    /// The rows.
    pub fn load(&self) -> Result<Block> {
        match &self.place {
            Place::Memory { block, .. } => Ok(block.clone()),
            Place::Disk(spilled) => spilled.read(),
        }
    }
}
