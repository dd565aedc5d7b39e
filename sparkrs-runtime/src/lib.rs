//! The engine of [sparkrs](https://docs.rs/sparkrs). Depend on that crate, not on this one:
//! nothing here is stable unless `sparkrs` re-exports it.

pub mod column;
pub mod error;
pub mod formats;
pub mod memory;
pub mod metrics;
pub mod predicate;
pub mod schema;
pub mod ship;
pub mod stores;
pub mod task;
pub mod values;
