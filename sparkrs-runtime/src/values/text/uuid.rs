//! Gives UUIDs one spelling, because joins and groups compare their text.

use uuid::Uuid;

use super::Unreadable;
use crate::column::StringsBuilder;

/// Reads a UUID in any case, with or without hyphens, in braces or as a URN.
#[inline]
pub fn parse_uuid(text: &[u8]) -> Result<Uuid, Unreadable> {
    Uuid::try_parse_ascii(text.trim_ascii()).map_err(|_| Unreadable::NotAUuid)
}

/// Appends a UUID as columns hold it: in lower case, with hyphens.
#[inline]
pub fn push_uuid(uuid: Uuid, column: &mut StringsBuilder) {
    column.push_str(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()));
}
