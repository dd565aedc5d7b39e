//! Sending code and values to the process that runs a task.
//!
//! Driver and workers run the same binary, so code travels as its offset in that binary.

mod code;
mod handle;
mod mentions;
mod part;
pub mod user_value;

pub(crate) use code::conjure;
pub use code::{Code, FnPointer};
pub(crate) use handle::Copied;
pub use handle::{Exported, Handle, Imported, next_id};
pub(crate) use mentions::mention;
pub use mentions::{Export, Mention, mentions};
pub use part::Part;
pub(crate) use part::part;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Encodes one of the engine's own values.
pub fn to_bytes<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    rmp_serde::to_vec(value).map_err(Error::internal)
}

/// Decodes what [`to_bytes`] gave in another process.
///
/// # Safety
///
/// That process must run this same binary, and have encoded a `T`: the bytes may name code to run.
pub unsafe fn from_peer<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    from_bytes(bytes)
}

/// Decodes what [`to_bytes`] gave in this build.
///
/// The bytes may name code to run, so they must come from this program's own driver or workers.
pub(crate) fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(Error::internal)
}
