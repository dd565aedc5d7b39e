//! Shuffles: placing rows in the buckets that the next stage's tasks read.

mod buckets;
mod partitioning;
mod scatter;

pub use buckets::Buckets;
pub use scatter::{HashScatter, Scatter};
