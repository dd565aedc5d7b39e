//! PostgreSQL as a source and a sink. Rows travel both ways by binary `COPY`.

mod conditions;
mod connection;
mod decode;
mod encode;
mod names;
mod publish;
mod scan;
mod sink;
mod source;
mod types;

pub(crate) use sink::write;
pub(crate) use source::read;

/// How a binary `COPY` starts: its signature, no flags, and no extension.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

/// The number of fields that ends a binary `COPY`.
const COPY_END: i16 = -1;
