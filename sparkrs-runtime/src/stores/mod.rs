//! The places where files live.

mod input;

pub use input::{InputFile, OpenFile};
