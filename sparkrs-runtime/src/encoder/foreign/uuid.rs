//! `Uuid`, stored as its hyphenated text, because Spark has no type for it.

use uuid::Uuid;

use crate::column::StringsBuilder;
use crate::encoder::stored_as::stored_as;
use crate::encoder::{Encoder, Reads, View};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::Field;

impl View for Uuid {
    type Owned = Self;

    #[inline]
    fn put(&self, writer: &mut StringsBuilder) {
        writer.push_str(self.hyphenated().encode_lower(&mut Uuid::encode_buffer()));
    }
}

impl Encoder for Uuid {
    stored_as!(String);

    fn field() -> Field {
        super::field::<String>()
    }

    #[inline]
    fn read<R: Reads>(reader: &Self::Reader<'_>, index: usize) -> Self {
        reader.get(index).map_or_else(Self::nil, |text| super::or_fail(parse(text)))
    }
}

#[inline]
fn parse(text: &str) -> Result<Uuid> {
    Uuid::try_parse(text).map_err(|_| {
        let shown = &text[..text.floor_char_boundary(80)];
        Error::new(ErrorKind::BadRow, format!("cannot read {shown:?} as a `Uuid`"))
    })
}
