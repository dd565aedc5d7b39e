//! Reading Arrow arrays into columns.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, StructArray, types};
use arrow_schema::DataType as Arrow;

use super::types::unsupported;
use super::{Calendar, Fault, Found, find_child, fit, require};
use crate::column::{Buffer, Column, Data, Native, StringsBuilder};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{ArrayKind, DataType, Field, Fields};

/// The `needed` parts of `array`, whose type has passed [`check`](super::check), as a column of
/// type `wanted`. Only rows at which `live` is true can be faults.
pub(crate) fn import(
    array: &dyn Array,
    (wanted, needed): (&Field, &Fields),
    calendar: Calendar,
    live: Option<&[bool]>,
    faults: &mut Vec<Fault>,
) -> Result<Column> {
    if needed.is_none() {
        return Ok(Column::absent(array.len()));
    }
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        let values = arrow_select::take::take(dictionary.values(), dictionary.keys(), None);
        let values = values.map_err(|error| Error::new(ErrorKind::Corrupt, error.to_string()))?;
        return import(&values, (wanted, needed), calendar, live, faults);
    }
    let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    let valid: Option<Buffer<bool>> = nulls.map(|nulls| nulls.iter().collect());
    if let Some(found) = Found::of(array.data_type(), calendar) {
        return Ok(fit(&leaf(array)?.with_valid(valid), &found, wanted, live, faults));
    }
    let both = valid.as_deref().zip(live).map(|(valid, live)| {
        valid.iter().zip(live).map(|(valid, live)| valid & live).collect::<Vec<_>>()
    });
    let mut parts = Parts { calendar, live: both.as_deref().or(valid.as_deref()).or(live), faults };
    let column = match array.data_type() {
        Arrow::Null => Column::zeroed(wanted, array.len()),
        Arrow::Struct(_) => parts.structure(array.as_struct(), wanted, needed)?,
        Arrow::List(_) => {
            let lists = array.as_list::<i32>();
            parts.lists(lists.offsets().iter().map(|&at| at as usize), lists.values(), wanted)?
        }
        Arrow::LargeList(_) => {
            let lists = array.as_list::<i64>();
            parts.lists(lists.offsets().iter().map(|&at| at as usize), lists.values(), wanted)?
        }
        &Arrow::FixedSizeList(_, size) => {
            let offsets = (0..=array.len()).map(|row| row * size as usize);
            parts.lists(offsets, array.as_fixed_size_list().values(), wanted)?
        }
        Arrow::Map(..) => {
            let maps = array.as_map();
            let entries: ArrayRef = std::sync::Arc::new(maps.entries().clone());
            parts.lists(maps.offsets().iter().map(|&at| at as usize), &entries, wanted)?
        }
        other => return Err(unsupported(&wanted.name, other)),
    };
    Ok(require(column.with_valid(valid), wanted, live, faults))
}

/// Imports what nested values hold.
struct Parts<'a> {
    calendar: Calendar,
    /// The nested values that are live and not null.
    live: Option<&'a [bool]>,
    faults: &'a mut Vec<Fault>,
}

impl Parts<'_> {
    fn part(&mut self, array: &dyn Array, wanted: (&Field, &Fields), name: &str) -> Result<Column> {
        let known = self.faults.len();
        let column = import(array, wanted, self.calendar, self.live, self.faults)?;
        self.faults[known..]
            .iter_mut()
            .for_each(|fault| fault.part.insert_str(0, &format!(".{name}")));
        Ok(column)
    }

    fn structure(
        &mut self,
        array: &StructArray,
        wanted: &Field,
        needed: &Fields,
    ) -> Result<Column> {
        let len = array.len();
        let children = wanted.children().iter().enumerate().map(|(index, child)| {
            let needed = needed.child(index);
            if needed.is_none() {
                return Ok(Column::absent(len));
            }
            match find_child(child, array.fields())? {
                Some(at) => self.part(array.column(at), (child, needed), array.fields()[at].name()),
                None => Ok(Column::missing(child, len)),
            }
        });
        Ok(Column::structure(len, children.collect::<Result<_>>()?))
    }

    fn lists(
        &mut self,
        offsets: impl Iterator<Item = usize>,
        items: &ArrayRef,
        wanted: &Field,
    ) -> Result<Column> {
        let offsets: Vec<_> = offsets.collect();
        let (len, first) = (offsets.len() - 1, offsets[0]);
        let items = items.slice(first, offsets[len] - first);
        u32::try_from(items.len()).map_err(|_| too_large())?;
        let offsets: Buffer<u32> = offsets.iter().map(|offset| (offset - first) as u32).collect();
        let sizes = || offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize).enumerate();
        let live_items: Option<Vec<bool>> = self.live.map(|live| {
            sizes().flat_map(|(row, size)| std::iter::repeat_n(live[row], size)).collect()
        });
        let mut faults = Vec::new();
        let mut inner =
            Parts { calendar: self.calendar, live: live_items.as_deref(), faults: &mut faults };
        let items = match (&wanted.data_type, items.as_struct_opt()) {
            (DataType::Map(key, value), Some(entries)) => {
                let keys = inner.part(entries.column(0), (key, &Fields::All), "key")?;
                let values = inner.part(entries.column(1), (value, &Fields::All), "value")?;
                Column::structure(entries.len(), vec![keys, values])
            }
            (DataType::Array(item, _), _) => inner.part(&items, (item, &Fields::All), "element")?,
            _ => return Err(Error::internal("a list was read into another type")),
        };
        self.faults.extend(faults.into_iter().map(|fault| {
            let row = offsets.partition_point(|&start| start as usize <= fault.row) - 1;
            Fault { row, ..fault }
        }));
        if let DataType::Array(_, ArrayKind::Fixed(wanted)) = wanted.data_type {
            let wrong = |&(row, size): &(usize, usize)| {
                size != wanted && self.live.is_none_or(|live| live[row])
            };
            self.faults.extend(sizes().filter(wrong).map(|(row, size)| {
                let problem = format!("does not fit an array of {wanted}");
                Fault::new(row, format!("a list of {size}"), problem)
            }));
        }
        Ok(Column::new(len, Data::List { offsets, items: Box::new(items) }))
    }
}

pub(crate) fn too_large() -> Error {
    Error::new(ErrorKind::Unsupported, "a few rows of one column hold more than 4 GiB")
}

/// The values of an array that [`Found`] describes, without their nulls.
fn leaf(array: &dyn Array) -> Result<Column> {
    fn each<A: ArrowPrimitiveType, T: Native>(
        array: &dyn Array,
        map: fn(A::Native) -> T,
    ) -> Column {
        array
            .as_primitive::<A>()
            .values()
            .iter()
            .map(|&value| map(value))
            .collect::<Vec<_>>()
            .into()
    }
    /// Values that are stored as we store them, whatever they mean.
    fn copied<T: Native + arrow_buffer::ArrowNativeType>(array: &dyn Array) -> Column {
        array.to_data().buffer::<T>(0)[..array.len()].to_vec().into()
    }
    fn strings<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        values: impl IntoIterator<Item = Option<&'a T>>,
    ) -> Result<Column> {
        let mut builder = StringsBuilder::default();
        for value in values {
            builder.push_bytes(value.map_or(&[], AsRef::as_ref));
            u32::try_from(builder.bytes()).map_err(|_| too_large())?;
        }
        Ok(builder.finish().into())
    }
    Ok(match array.data_type() {
        Arrow::Boolean => Vec::from_iter(array.as_boolean().values()).into(),
        Arrow::Int8 => each::<types::Int8Type, _>(array, i32::from),
        Arrow::Int16 => each::<types::Int16Type, _>(array, i32::from),
        Arrow::UInt8 => each::<types::UInt8Type, _>(array, i32::from),
        Arrow::UInt16 => each::<types::UInt16Type, _>(array, i32::from),
        Arrow::UInt32 => each::<types::UInt32Type, _>(array, i64::from),
        Arrow::Float16 => each::<types::Float16Type, _>(array, f32::from),
        Arrow::Date64 => {
            each::<types::Date64Type, _>(array, |millis| millis.div_euclid(86_400_000) as i32)
        }
        Arrow::Decimal256(..) => each::<types::Decimal256Type, _>(array, |wide| wide.as_i128()),
        Arrow::Int32 | Arrow::Date32 | Arrow::Time32(_) | Arrow::Decimal32(..) => {
            copied::<i32>(array)
        }
        Arrow::UInt64 => copied::<u64>(array),
        Arrow::Decimal128(..) => copied::<i128>(array),
        Arrow::Float32 => copied::<f32>(array),
        Arrow::Float64 => copied::<f64>(array),
        Arrow::Utf8 => strings(array.as_string::<i32>())?,
        Arrow::LargeUtf8 => strings(array.as_string::<i64>())?,
        Arrow::Utf8View => strings(array.as_string_view())?,
        Arrow::Binary => strings(array.as_binary::<i32>())?,
        Arrow::LargeBinary => strings(array.as_binary::<i64>())?,
        Arrow::BinaryView => strings(array.as_binary_view())?,
        Arrow::FixedSizeBinary(_) => strings(array.as_fixed_size_binary())?,
        _ => copied::<i64>(array),
    })
}
