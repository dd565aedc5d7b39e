//! A block of `Row`s, prepared so that a value of a usual type is found by its name in a few steps.

use std::any::{Any, TypeId};

use crate::column::{Block, Buffer, Column, Data, Strings};
use crate::keys::SEEDS;
use crate::schema::{DataType, Field};
use crate::values::{Date, Timestamp};

/// The rows that `Row`s refer to.
pub struct Stored {
    /// Its `dynamic` is set.
    pub(super) block: Block,
    pub(super) columns: Box<[Direct]>,
    /// A column's position by the hash of its name. Of names that share a slot, the first has it.
    slots: Box<[u32]>,
    seed: u64,
    shift: u32,
}

/// A name's length and its ends, which are all of it up to 16 bytes.
#[derive(Clone, Copy, PartialEq)]
struct Ends(usize, u64, u64);

/// One column, in the form in which its values are read.
pub struct Direct {
    name: Ends,
    values: Values,
    valid: Option<Buffer<bool>>,
}

#[repr(u8)]
enum Values {
    Boolean(Buffer<bool>),
    Integer(Buffer<i32>),
    Long(Buffer<i64>),
    Double(Buffer<f64>),
    Date(Buffer<i32>),
    Timestamp(Buffer<i64>),
    Text(Strings),
    Other,
}

impl Ends {
    #[inline(always)]
    fn of(name: &str) -> Self {
        let name = name.as_bytes();
        if let Some((&first, &last)) = name.first_chunk().zip(name.last_chunk()) {
            Self(name.len(), u64::from_le_bytes(first), u64::from_le_bytes(last))
        } else if let Some((&first, &last)) = name.first_chunk().zip(name.last_chunk()) {
            Self(name.len(), u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into())
        } else {
            Self(name.len(), name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
        }
    }

    #[inline(always)]
    fn slot(self, seed: u64, shift: u32) -> usize {
        let Self(len, first, last) = self;
        ((first ^ last.rotate_left(29) ^ len as u64).wrapping_mul(seed) >> shift) as usize
    }
}

impl Stored {
    pub(super) fn new(block: Block) -> Self {
        let fields = block.dynamic.as_deref().map_or(&[][..], |columns| &columns.fields);
        let columns: Box<[_]> = block.children().iter().zip(fields).map(Direct::new).collect();
        let count = (4 * columns.len()).next_power_of_two().max(32);
        let (mut slots, shift) = (vec![u32::MAX; count], u64::BITS - count.ilog2());
        let mut places_all = |&seed: &u64| {
            slots.fill(u32::MAX);
            let place = |(position, column): (usize, &Direct)| {
                std::mem::replace(&mut slots[column.name.slot(seed, shift)], position as u32)
            };
            columns
                .iter()
                .enumerate()
                .rev()
                .map(place)
                .fold(true, |all, old| all & (old == u32::MAX))
        };
        // With few columns, one of these is likely to give each name a slot of its own.
        let seed = SEEDS.into_iter().find(&mut places_all).unwrap_or(SEEDS[SEEDS.len() - 1]);
        Self { block, columns, slots: slots.into(), seed, shift }
    }

    #[inline]
    pub(super) fn fields(&self) -> &[Field] {
        self.block.dynamic.as_deref().map_or(&[], |columns| &columns.fields)
    }

    /// The first column with exactly this name, if that is in the name's slot.
    #[inline(always)]
    pub(super) fn named(&self, name: &str) -> Option<&Direct> {
        let ends = Ends::of(name);
        let position = *self.slots.get(ends.slot(self.seed, self.shift))? as usize;
        let column = self.columns.get(position).filter(|column| column.name == ends)?;
        (name.len() <= 16 || self.fields().get(position)?.name == name).then_some(column)
    }
}

impl Direct {
    /// A value, if it and `T` are of the usual types, which need no conversion that can fail.
    #[inline(always)]
    pub(super) fn value<T: 'static>(&self, row: usize) -> Option<T> {
        #[inline(always)]
        fn cast<A: 'static, T: 'static>(value: A) -> Option<T> {
            (&mut Some(value) as &mut dyn Any).downcast_mut::<Option<T>>()?.take()
        }
        let Self { values, valid, .. } = self;
        macro_rules! read {
            ($($type:ty: $($values:pat => $value:expr),+;)*) => {$(
                if [TypeId::of::<$type>(), TypeId::of::<Option<$type>>()].contains(&TypeId::of::<T>()) {
                    let value: $type = match values {
                        $($values => $value,)+
                        _ => return None,
                    };
                    let value = valid.as_ref().is_none_or(|valid| valid[row]).then_some(value);
                    return if TypeId::of::<T>() == TypeId::of::<$type>() { cast(value?) } else { cast(value) };
                }
            )*};
        }
        read! {
            bool: Values::Boolean(values) => values[row];
            i32: Values::Integer(values) => values[row];
            i64: Values::Long(values) => values[row], Values::Integer(values) => values[row].into();
            f64: Values::Double(values) => values[row], Values::Integer(values) => values[row].into();
            Date: Values::Date(days) => Date::from_days(days[row]);
            Timestamp: Values::Timestamp(micros) => Timestamp::from_micros(micros[row]);
            String: Values::Text(texts) => texts.get_text(row)?.to_owned();
        }
        None
    }

    fn new((column, field): (&Column, &Field)) -> Self {
        let values = match (&column.data, &field.data_type) {
            (Data::Bool(values), _) => Values::Boolean(values.clone()),
            (Data::I32(values), DataType::Integer) => Values::Integer(values.clone()),
            (Data::I32(days), DataType::Date) => Values::Date(days.clone()),
            (Data::I64(values), DataType::Long) => Values::Long(values.clone()),
            (Data::I64(micros), DataType::Timestamp) => Values::Timestamp(micros.clone()),
            (Data::F64(values), _) => Values::Double(values.clone()),
            (Data::Strings(texts), DataType::String) => Values::Text(texts.clone()),
            _ => Values::Other,
        };
        Self { name: Ends::of(&field.name), values, valid: column.valid.clone() }
    }
}
