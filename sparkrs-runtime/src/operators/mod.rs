//! The operators, one to a file: its methods on `Dataset`, its plan node and its task code.

mod arrow;
mod collect;
mod count;
mod fetch;
mod filter;
mod limit;
mod map;
mod parallelize;
mod partition_rows;
mod repartition;
mod sort;

pub use fetch::fetch;
pub use partition_rows::PartitionRows;
