//! Sparing a closure's `format!` the growing of its `String`, and for text and integers std's formatter.

use std::fmt::{self, Write};

use arrayvec::ArrayString;

/// Most results are shorter than this.
const BUFFER_BYTES: usize = 128;

/// What `{}` shows of a value.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each variant is named for its contents")]
pub enum Piece<'a> {
    Text(&'a str),
    Signed(i64),
    Unsigned(u64),
}

impl<'a> Piece<'a> {
    /// That of `value`, if its type is one of the usual ones. The choice is made when it is compiled.
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &'a T) -> Option<Self> {
        macro_rules! usual {
            ($($($type:ty),+: |$own:ident| $piece:expr;)*) => {$($(
                if typeid::of::<T>() == typeid::of::<$type>() {
                    // SAFETY: the types differ at most in lifetimes, and those of `T` outlive `'a`.
                    let $own: &'a $type = unsafe { std::mem::transmute_copy(&value) };
                    return Some($piece);
                }
            )+)*};
        }
        usual! {
            str, String, &str, &String, &&str: |text| Self::Text(text);
            i16, i32, i64: |number| Self::Signed(*number as i64);
            u8, u16, u32, u64, usize: |number| Self::Unsigned(*number as u64);
            &i32, &i64: |number| Self::Signed(**number as i64);
        }
        None
    }
}

/// The `pieces` one after another, if each is one.
#[inline(always)]
pub fn joined<const N: usize>(pieces: [Option<Piece<'_>>; N]) -> Option<String> {
    const MOST_DIGITS: usize = 20;
    let mut room = 0;
    for piece in &pieces {
        room += if let Piece::Text(text) = piece.as_ref()? { text.len() } else { MOST_DIGITS };
    }
    let mut all = String::with_capacity(room);
    for piece in pieces {
        match piece? {
            Piece::Text(text) => all.push_str(text),
            Piece::Signed(number) => all.push_str(itoa::Buffer::new().format(number)),
            Piece::Unsigned(number) => all.push_str(itoa::Buffer::new().format(number)),
        }
    }
    Some(all)
}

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
