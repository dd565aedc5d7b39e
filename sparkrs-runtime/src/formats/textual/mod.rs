//! What CSV, JSON and text share.

mod options;

pub use options::{TextOptions, TextWriteOptions};
