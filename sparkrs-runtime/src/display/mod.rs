//! What is shown to a person: tables of rows, and the progress of a stage.

mod cell;
mod progress;
mod table;

pub use cell::{Style, cell};
pub use progress::ProgressBar;
pub use table::table;
