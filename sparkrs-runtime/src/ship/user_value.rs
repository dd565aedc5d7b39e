//! Users' own values as bytes: captures, broadcasts and `#[encoder(serde)]` fields.
//!
//! The format is MessagePack with field names. It describes itself, which untagged enums,
//! flattened structs and JSON values need.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Appends `value` to `bytes`.
pub fn encode<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<(), String> {
    rmp_serde::encode::write_named(bytes, value).map_err(|error| error.to_string())
}

/// The value that [`encode`] wrote.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    rmp_serde::from_slice(bytes).map_err(|error| error.to_string())
}
