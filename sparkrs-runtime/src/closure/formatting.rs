//! Sparing a closure's `format!` the growing of its `String`, a few bytes at a time.

use std::fmt::{self, Write};

use arrayvec::ArrayString;

/// Most results are shorter than this.
const BUFFER_BYTES: usize = 128;

/// Formats as its arguments do, but in one piece if that is short.
pub struct InOnePiece<'a>(pub fmt::Arguments<'a>);

impl fmt::Display for InOnePiece<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffered = Buffered { out, text: ArrayString::new() };
        buffered.write_fmt(self.0)?;
        buffered.out.write_str(&buffered.text)
    }
}

struct Buffered<'a, 'b> {
    out: &'a mut fmt::Formatter<'b>,
    text: ArrayString<BUFFER_BYTES>,
}

impl Write for Buffered<'_, '_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        if self.text.try_push_str(piece).is_err() {
            self.out.write_str(&self.text)?;
            self.text.clear();
            self.out.write_str(piece)?;
        }
        Ok(())
    }
}
