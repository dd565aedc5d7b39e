//! Learning the keys of objects and the types of their values.

use std::collections::{BTreeMap, HashSet};

use super::objects::{Objects, Visitor};
use super::syntax::{Json, Parsed, Value};
use crate::error::{Error, Result};
use crate::formats::names::loose;
use crate::schema::{ArrayKind, DataType, Field, StructType};

/// The most keys that the objects in one place may have among them, if each is to be a column.
pub(super) const MAX_KEYS: usize = 20_000;

/// What the values in one place of the records have been.
#[derive(Debug, Default)]
pub(super) enum Seen {
    #[default]
    Null,
    Boolean,
    /// Whole numbers, which need this many bits.
    Whole(u32),
    Fraction,
    /// Strings, or values that have no type in common and so are read as their JSON.
    Text,
    Array(Box<Seen>),
    Object(BTreeMap<String, Seen>),
}

impl Seen {
    /// Takes in the objects of the current batch.
    pub fn observe_batch(&mut self, objects: &Objects<'_>) -> Result<()> {
        let json = Json { text: objects.pieces.buffered(), multiline: true };
        let observed =
            objects.extents.iter().try_for_each(|at| self.observe(json, at.start).map(drop));
        observed.map_err(|error| Error::internal(error.reason(json.text)))
    }

    /// Takes in the value at `at`, whose syntax was checked, and gives its end.
    fn observe(&mut self, json: Json<'_>, at: usize) -> Parsed<usize> {
        let first = json.byte(at);
        match (&*self, first) {
            (Self::Null, b'[') => *self = Self::Array(Box::default()),
            (Self::Null, b'{') => *self = Self::Object(BTreeMap::new()),
            _ => {}
        }
        match (&mut *self, first) {
            (Self::Array(item), b'[') => json.items(at, 0, |at| item.observe(json, at)),
            (Self::Object(keys), b'{') if keys.len() <= MAX_KEYS => {
                json.members(at, 0, |key, at| {
                    let plain =
                        str::from_utf8(json.inner(key)).ok().filter(|_| !key.has(Value::ESCAPED));
                    match plain.and_then(|name| keys.get_mut(name)) {
                        Some(seen) => seen.observe(json, at),
                        None => keys.entry(json.name(key)).or_default().observe(json, at),
                    }
                })
            }
            _ => {
                let range = json.value(at, 0)?.range();
                self.merge(Self::of_plain(&json.text[range.clone()]));
                Ok(range.end)
            }
        }
    }

    fn of_plain(text: &[u8]) -> Self {
        match text {
            b"null" => Self::Null,
            b"true" | b"false" => Self::Boolean,
            [b'"' | b'[' | b'{', ..] => Self::Text,
            _ if !text.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-') => Self::Fraction,
            _ => match crate::values::text::parse_decimal(text, 38, 0) {
                Ok(whole) => Self::Whole(128 - (whole ^ whole >> 127).leading_zeros()),
                Err(_) => Self::Text,
            },
        }
    }

    pub fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Null) | (Self::Boolean, Self::Boolean) => {}
            (Self::Null, other) => *self = other,
            (Self::Whole(bits), Self::Whole(more)) => *bits = more.max(*bits),
            (Self::Whole(..=53) | Self::Fraction, Self::Whole(..=53) | Self::Fraction) => {
                *self = Self::Fraction;
            }
            (Self::Array(item), Self::Array(more)) => item.merge(*more),
            (Self::Object(keys), Self::Object(more)) => {
                more.into_iter().for_each(|(name, seen)| keys.entry(name).or_default().merge(seen));
            }
            _ => *self = Self::Text,
        }
    }

    /// Each optional field inside `field` that no value so far has had, with the
    /// keys that stood in its place, if any object did.
    pub fn absent_fields<'a>(&'a self, field: &'a Field) -> Vec<(&'a Field, Vec<&'a str>)> {
        const NOTHING: &Seen = &Seen::Null;
        let keys = match (&field.data_type, self) {
            (DataType::Array(item, _), Self::Array(seen)) => return seen.absent_fields(item),
            (DataType::Array(item, _), Self::Null) => return self.absent_fields(item),
            (_, Self::Object(keys)) if keys.len() <= MAX_KEYS => Some(keys),
            (_, Self::Null) => None,
            _ => return Vec::new(),
        };
        let mut absent = Vec::new();
        for child in field.children() {
            let (keys, wanted) = (keys.into_iter().flatten(), loose(&child.name));
            let found = keys.clone().find(|(key, _)| loose(key) == wanted);
            if found.is_none() && child.nullable && child.options.default.is_none() {
                absent.push((child, keys.map(|(key, _)| key.as_str()).collect()));
            }
            absent.extend(found.map_or(NOTHING, |(_, seen)| seen).absent_fields(child));
        }
        absent
    }

    /// As in Spark, whole numbers are longs, and the fields of a struct are in order of name.
    pub fn data_type(self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::Whole(..=63) => DataType::Long,
            Self::Whole(_) => DataType::Decimal { precision: 38, scale: 0 },
            Self::Fraction => DataType::Double,
            Self::Array(item) => DataType::Array(
                Box::new(Field::value(item.data_type()).nullable()),
                ArrayKind::List,
            ),
            Self::Object(keys) if (1..=MAX_KEYS).contains(&keys.len()) => {
                let field =
                    |(name, seen): (String, Self)| Field::new(name, seen.data_type()).nullable();
                DataType::Struct(StructType {
                    fields: keys.into_iter().map(field).collect(),
                    opaque: false,
                })
            }
            Self::Null | Self::Text | Self::Object(_) => DataType::String,
        }
    }
}

/// Only checks the syntax of objects.
pub(super) struct Checking;

impl Visitor for Checking {
    fn object(&mut self, json: Json<'_>, start: usize, _: usize) -> Parsed<usize> {
        Ok(json.value(start, 0)?.range().end)
    }

    fn retract(&mut self, _: usize) {}
}

/// Collects the keys of objects until each wanted one has been met.
pub(super) struct KeySearch {
    pub names: Vec<String>,
    pub missing: HashSet<String>,
    met: foldhash::HashSet<Box<[u8]>>,
}

impl KeySearch {
    pub fn new(wanted: &[Field]) -> Self {
        let missing = wanted.iter().map(|field| loose(&field.name)).collect();
        Self { names: Vec::new(), missing, met: Default::default() }
    }
}

impl Visitor for KeySearch {
    fn object(&mut self, json: Json<'_>, start: usize, _: usize) -> Parsed<usize> {
        json.members(start, 0, |key, at| {
            if !self.met.contains(json.inner(key)) {
                let name = json.name(key);
                if self.missing.remove(&loose(&name)) || self.met.len() < MAX_KEYS {
                    self.met.insert(json.inner(key).into());
                    self.names.push(name);
                }
            }
            Ok(json.value(at, 1)?.range().end)
        })
    }

    fn retract(&mut self, _: usize) {}
}
