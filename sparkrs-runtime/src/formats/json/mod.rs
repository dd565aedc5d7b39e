//! JSON Lines, and files that are one array of objects.

mod escape;

pub(crate) use escape::write_string;
