//! CSV, and its kin with semicolons, tabs or bars.

mod header;
mod index;
mod infer;
mod read;
mod records;
mod splits;
mod survey;
mod write;

pub use read::CsvRead;
pub use write::CsvWrite;
