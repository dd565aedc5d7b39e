//! Users' own values as bytes: captures, broadcasts and `#[encoder(serde)]` fields.
//!
//! The format is MessagePack with field names. It describes itself, which untagged enums,
//! flattened structs and JSON values need.

use rmp_serde::encode::Error;
use serde::de::DeserializeOwned;
use serde::ser::{self, Serialize, Serializer};

/// MessagePack's one spelling of `None`, `()` and JSON's null.
const NIL: u8 = 0xC0;

/// The error for a value that would come back as another.
pub(crate) const LOST_SOME: &str = "it holds a `Some(None)`, a `Some(())` or a `Some` of a null, which \
    would come back as `None`; use an enum with a variant for each case";

/// Appends `value` to `bytes`.
pub fn encode<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<(), String> {
    let start = bytes.len();
    let mut written = rmp_serde::encode::write_named(bytes, value);
    if written.is_ok() && bytes[start..].contains(&NIL) {
        written = value.serialize(Nulls { in_some: false });
    }
    written.map_err(|error| error.to_string())
}

/// The value that [`encode`] wrote.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    rmp_serde::from_slice(bytes).map_err(|error| error.to_string())
}

/// Writes nothing, and fails at a null that is directly inside a `Some`.
struct Nulls {
    in_some: bool,
}

type Checked = Result<(), Error>;

fn check<T: Serialize + ?Sized>(part: &T) -> Checked {
    part.serialize(Nulls { in_some: false })
}

/// Methods that ignore their arguments and give `$result`.
macro_rules! accept {
    ($output:ty = |$this:ident| $result:expr; $($method:ident($($argument:ty),*))*) => {$(
        fn $method($this, $(_: $argument),*) -> Result<$output, Error> {
            Ok($result)
        }
    )*};
}

impl Serializer for Nulls {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    accept! {
        () = |self| ();
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_str(&str) serialize_bytes(&[u8])
        serialize_unit_struct(&'static str) serialize_unit_variant(&'static str, u32, &'static str)
    }

    accept! {
        Self = |self| self;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&'static str, usize) serialize_struct(&'static str, usize)
        serialize_tuple_variant(&'static str, u32, &'static str, usize)
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    }

    fn serialize_none(self) -> Checked {
        self.serialize_unit()
    }

    fn serialize_unit(self) -> Checked {
        if self.in_some { Err(ser::Error::custom(LOST_SOME)) } else { Ok(()) }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Checked {
        value.serialize(Self { in_some: true })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Checked {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        value: &T,
    ) -> Checked
    where
        T: Serialize + ?Sized,
    {
        check(value)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($trait:ident: $($method:ident($($name:ty)?))*;)*) => {$(
        impl ser::$trait for Nulls {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Checked {
                check(part)
            })*

            fn end(self) -> Checked {
                Ok(())
            }
        }
    )*};
}
compounds! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(&'static str);
    SerializeStructVariant: serialize_field(&'static str);
}
