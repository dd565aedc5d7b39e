//! Columns as bytes, for stages and blocks that leave the process.
//!
//! The bytes are read only by the build that wrote them, and are never stored beyond a session.

use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::{Buffer, Column, Data, Span, Strings};
use crate::schema::StructType;
use crate::values::Dec;

#[derive(Serialize, Deserialize)]
struct Wire {
    len: usize,
    valid: Option<ByteBuf>,
    data: WireData,
    dynamic: Option<StructType>,
}

#[derive(Serialize, Deserialize)]
enum WireData {
    Absent,
    Bool(ByteBuf),
    I32(ByteBuf),
    I64(ByteBuf),
    U64(ByteBuf),
    I128(ByteBuf),
    F32(ByteBuf),
    F64(ByteBuf),
    Dec { digits: ByteBuf, scales: ByteBuf },
    Strings { codes: Option<ByteBuf>, lengths: ByteBuf, bytes: ByteBuf, text: bool },
    List { offsets: ByteBuf, items: Box<Column> },
    Struct(Vec<Column>),
}

fn pack<T: Copy, const N: usize>(values: &[T], bytes: impl Fn(T) -> [u8; N]) -> ByteBuf {
    ByteBuf::from(values.iter().map(|&value| bytes(value)).collect::<Vec<_>>().into_flattened())
}

fn unpack<T: Send + Sync + 'static, const N: usize>(
    bytes: &[u8],
    value: impl Fn([u8; N]) -> T,
) -> Buffer<T> {
    bytes.as_chunks().0.iter().map(|&chunk| value(chunk)).collect()
}

fn pack_bools(values: &[bool]) -> ByteBuf {
    pack(values, |value| [u8::from(value)])
}

fn unpack_bools(bytes: &[u8]) -> Buffer<bool> {
    unpack(bytes, |[byte]| byte != 0)
}

fn pack_strings(strings: &Strings) -> WireData {
    // A dictionary is worth sending only if it is smaller than the values that use it.
    let codes = strings.codes().filter(|codes| strings.spans().len() < codes.len());
    let entries = if codes.is_some() { strings.dictionary() } else { strings.clone() };
    let lengths: Vec<_> = entries.iter().map(|value| value.len() as u32).collect();
    let mut bytes = Vec::with_capacity(lengths.iter().map(|&len| len as usize).sum());
    entries.iter().for_each(|value| bytes.extend_from_slice(value));
    WireData::Strings {
        codes: codes.map(|codes| pack(codes, u32::to_le_bytes)),
        lengths: pack(&lengths, u32::to_le_bytes),
        bytes: ByteBuf::from(bytes),
        text: strings.is_text(),
    }
}

fn unpack_entries(lengths: &[u8], bytes: ByteBuf, text: bool) -> Option<Strings> {
    let mut end = 0_u32;
    let mut spans = Vec::with_capacity(lengths.len() / 4);
    for &len in unpack(lengths, u32::from_le_bytes).iter() {
        spans.push(Span { start: end, len });
        end = end.checked_add(len)?;
    }
    let bytes = (end as usize == bytes.len()).then(|| bytes.into_vec().into())?;
    if text {
        Strings::text(bytes, spans.into()).ok()
    } else {
        Some(Strings::binary(bytes, spans.into()))
    }
}

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = match &self.data {
            Data::Absent => WireData::Absent,
            Data::Bool(values) => WireData::Bool(pack_bools(values)),
            Data::I32(values) => WireData::I32(pack(values, i32::to_le_bytes)),
            Data::I64(values) => WireData::I64(pack(values, i64::to_le_bytes)),
            Data::U64(values) => WireData::U64(pack(values, u64::to_le_bytes)),
            Data::I128(values) => WireData::I128(pack(values, i128::to_le_bytes)),
            Data::F32(values) => WireData::F32(pack(values, f32::to_le_bytes)),
            Data::F64(values) => WireData::F64(pack(values, f64::to_le_bytes)),
            Data::Dec(values) => WireData::Dec {
                digits: pack(values, |value| value.unscaled().to_le_bytes()),
                scales: pack(values, |value| [value.scale()]),
            },
            Data::Strings(strings) => pack_strings(strings),
            Data::List { offsets, items } => {
                WireData::List { offsets: pack(offsets, u32::to_le_bytes), items: items.clone() }
            }
            Data::Struct(children) => WireData::Struct(children.clone()),
        };
        let valid = self.valid.as_deref().map(pack_bools);
        Wire { len: self.len, valid, data, dynamic: self.dynamic.as_deref().cloned() }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Wire { len, valid, data, dynamic } = Wire::deserialize(deserializer)?;
        let data = match data {
            WireData::Absent => Data::Absent,
            WireData::Bool(bytes) => Data::Bool(unpack_bools(&bytes)),
            WireData::I32(bytes) => Data::I32(unpack(&bytes, i32::from_le_bytes)),
            WireData::I64(bytes) => Data::I64(unpack(&bytes, i64::from_le_bytes)),
            WireData::U64(bytes) => Data::U64(unpack(&bytes, u64::from_le_bytes)),
            WireData::I128(bytes) => Data::I128(unpack(&bytes, i128::from_le_bytes)),
            WireData::F32(bytes) => Data::F32(unpack(&bytes, f32::from_le_bytes)),
            WireData::F64(bytes) => Data::F64(unpack(&bytes, f64::from_le_bytes)),
            WireData::Dec { digits, scales } => {
                let digits = unpack(&digits, i128::from_le_bytes);
                let join = |(&digits, &scale)| Dec::from_unscaled(digits, scale);
                Data::Dec(digits.iter().zip(scales.iter()).map(join).collect())
            }
            WireData::Strings { codes, lengths, bytes, text } => {
                let entries = unpack_entries(&lengths, bytes, text)
                    .ok_or_else(|| D::Error::custom("a column's text is damaged"))?;
                Data::Strings(match codes {
                    Some(codes) => entries.with_codes(unpack(&codes, u32::from_le_bytes)),
                    None => entries,
                })
            }
            WireData::List { offsets, items } => {
                Data::List { offsets: unpack(&offsets, u32::from_le_bytes), items }
            }
            WireData::Struct(children) => Data::Struct(children),
        };
        let valid = valid.map(|bytes| unpack_bools(&bytes));
        Ok(Self { len, valid, data, dynamic: dynamic.map(Arc::new) })
    }
}
