//! The operators, one to a file: its methods on `Dataset`, its plan node and its task code.

mod arrow;
mod by_key;
mod cogroup;
mod collect;
mod count;
mod distinct;
mod fetch;
mod filter;
mod group_by;
mod limit;
mod map;
mod parallelize;
mod partition_rows;
mod repartition;
mod sort;
mod totals;

pub use fetch::fetch;
pub use group_by::{Grouped, grouped};
pub use partition_rows::PartitionRows;
