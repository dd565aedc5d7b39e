//! The operators, one to a file: its methods on `Dataset`, its plan node and its task code.

mod arrow;
mod by_key;
mod checkpoint;
mod coalesce;
mod cogroup;
mod collect;
mod count;
mod describe;
mod distinct;
mod fetch;
mod filter;
mod foreach;
mod group_by;
mod iter;
mod limit;
mod map;
mod map_partitions;
mod on_bad_row;
mod pairs;
mod parallelize;
mod partition_rows;
mod persist;
mod reduce;
mod repartition;
mod rows;
mod sample;
mod show;
mod sort;
mod totals;
mod union;
mod zip_with_index;

pub use fetch::fetch;
pub use group_by::{Grouped, grouped};
pub use iter::Iter;
pub use partition_rows::PartitionRows;
pub use show::Truncate;
