//! Servers as sources and sinks, each behind the cargo feature of its name.

#[cfg(feature = "kafka")]
pub(crate) mod kafka;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
