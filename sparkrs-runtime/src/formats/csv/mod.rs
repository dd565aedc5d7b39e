//! CSV, and its kin with semicolons, tabs or bars.

mod header;
mod index;
mod read;
mod records;
mod splits;
mod write;

pub use read::CsvRead;
pub use write::CsvWrite;
