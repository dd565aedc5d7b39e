//! The constants and captures that a closure's tests compare fields with.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

use crate::predicate::Scalar;
use crate::schema::DataType;
use crate::values::{Date, Dec, Decimal, Timestamp};

/// What is known of a value that a closure uses and that does not come from the row.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// Its type is not one of std's or ours, so its operators may do anything.
    Foreign,
    /// Its operators have no effects, but no column is compared with it directly.
    Plain,
    /// A float literal as written, whose value depends on the field's type.
    FloatLiteral(&'static str),
    /// An integer, a decimal or a boolean: digits and scale.
    Exact(i128, u8),
    /// A float.
    Float(f64),
    /// Text.
    Text(String),
    /// A date's days.
    Date(i32),
    /// A timestamp's microseconds.
    Timestamp(i64),
    /// A column string's text that also spells a timestamp, with its microseconds.
    DateText(String, i64),
    /// Values of which a field equals any, or differs from all.
    List(Vec<Self>),
}

impl Constant {
    /// The value as a column of `data_type` stores it, if it can do so exactly.
    pub(super) fn as_scalar(&self, data_type: &DataType) -> Option<Scalar> {
        use DataType as T;
        let float = |value: f64| (!value.is_nan()).then_some(Scalar::Float(value));
        match (self, data_type) {
            (Self::FloatLiteral(text), T::Float) => float(text.parse::<f32>().ok()?.into()),
            (Self::FloatLiteral(text), T::Double) => float(text.parse().ok()?),
            (Self::Float(value), T::Float | T::Double) => float(*value),
            (Self::Exact(digits, scale), T::Float | T::Double) => {
                float(Dec::from_unscaled(*digits, *scale).to_f64())
            }
            (Self::Text(text) | Self::DateText(text, _), T::String) => {
                Some(Scalar::Bytes(text.clone().into_bytes()))
            }
            (Self::Date(days), T::Date) => Some(Scalar::Int((*days).into())),
            (Self::Timestamp(micros) | Self::DateText(_, micros), T::Timestamp) => {
                Some(Scalar::Int((*micros).into()))
            }
            (Self::DateText(_, micros), T::Date) => {
                let at = Timestamp::from_micros(*micros);
                (at.floor_seconds(86_400) == at).then(|| Scalar::Int(at.date().days().into()))
            }
            (Self::Exact(digits, own), T::Decimal { scale, .. }) => {
                let factor = 10_i128.checked_pow(scale.checked_sub(*own)?.into())?;
                digits.checked_mul(factor).map(Scalar::Int)
            }
            (
                Self::Exact(digits, 0),
                T::Boolean
                | T::Byte
                | T::Short
                | T::Integer
                | T::Long
                | T::UnsignedByte
                | T::UnsignedShort
                | T::UnsignedInteger
                | T::UnsignedLong,
            ) => Some(Scalar::Int(*digits)),
            _ => None,
        }
    }
}

/// A type whose operators and methods are known to have no effects. Users cannot name this trait.
pub trait Builtin {
    /// What is known of the value.
    fn describe(&self) -> Constant {
        Constant::Plain
    }
}

macro_rules! builtin {
    ($($type:ty),* => |$value:ident| $constant:expr) => {$(
        impl Builtin for $type {
            fn describe(&self) -> Constant {
                let $value = self;
                $constant
            }
        }
    )*};
}
builtin!(bool, i8, i16, i32, i64, u8, u16, u32, u64, usize => |value| Constant::Exact(*value as i128, 0));
builtin!(f32 => |value| Constant::Float(f64::from(*value)));
builtin!(f64 => |value| Constant::Float(*value));
builtin!(str, String => |value| Constant::Text(value.to_owned()));
builtin!(Date => |value| Constant::Date(value.days()));
builtin!(Timestamp => |value| Constant::Timestamp(value.micros()));
builtin!(Dec => |value| Constant::Exact(value.unscaled(), value.scale()));

impl<const P: u8, const S: u8> Builtin for Decimal<P, S> {
    fn describe(&self) -> Constant {
        Constant::Exact(self.unscaled(), S)
    }
}

impl<T: Builtin + ?Sized> Builtin for &T {
    fn describe(&self) -> Constant {
        T::describe(self)
    }
}

impl<T: Builtin> Builtin for Option<T> {
    fn describe(&self) -> Constant {
        self.as_ref().map_or(Constant::Plain, T::describe)
    }
}

impl Builtin for char {}
impl Builtin for isize {}
impl Builtin for i128 {}
impl Builtin for u128 {}
impl<T: Builtin + ?Sized> Builtin for PhantomData<T> {}
impl<T: Builtin> Builtin for [T] {}
impl<T: Builtin, const N: usize> Builtin for [T; N] {}
impl<T: Builtin> Builtin for Vec<T> {}
impl<T: Builtin> Builtin for HashSet<T> {}
impl<T: Builtin> Builtin for BTreeSet<T> {}
impl<T: Builtin> Builtin for Range<T> {}
impl<T: Builtin> Builtin for RangeInclusive<T> {}
impl<K: Builtin, V: Builtin> Builtin for HashMap<K, V> {}
impl<K: Builtin, V: Builtin> Builtin for BTreeMap<K, V> {}

/// `(&&Probe(&value)).constant()` describes a value of any type.
pub mod probes {
    use super::{Builtin, Constant};
    use crate::closure::Probe;

    /// A value of a type that we know.
    pub trait IsBuiltin {
        /// What is known of it.
        fn constant(&self) -> Constant;
    }

    impl<T: Builtin + ?Sized> IsBuiltin for &Probe<'_, T> {
        fn constant(&self) -> Constant {
            self.0.describe()
        }
    }

    /// A value of any other type.
    pub trait IsForeign {
        /// Nothing is known of it.
        fn constant(&self) -> Constant {
            Constant::Foreign
        }
    }

    impl<T: ?Sized> IsForeign for Probe<'_, T> {}
}
