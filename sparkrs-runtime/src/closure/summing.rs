//! A chain that ends in `sum()`: integers are added up inside its loop.

use std::any::Any;

use super::kernel::for_each_row;
use super::{Call, Chain};
use crate::encoder::{Encoder, Reads};
use crate::task::Flow;

/// Whether `T` is an integer that [`add_up`] adds. Floats are not, as their sum depends on how it is grouped.
pub(super) fn is_added<T: Encoder>() -> bool {
    use std::any::TypeId;
    [
        TypeId::of::<i32>(),
        TypeId::of::<i64>(),
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<usize>(),
    ]
    .contains(&TypeId::of::<T>())
}

/// Adds `value` to `total`, and says whether the sum fitted.
#[inline(always)]
fn add<T: 'static>(total: &mut T, value: &T) -> bool {
    macro_rules! integers {
        ($($integer:ty),*) => {$(
            if let Some((total, value)) = (total as &mut dyn Any).downcast_mut::<$integer>().zip((value as &dyn Any).downcast_ref()) {
                return total.checked_add(*value).map(|sum| *total = sum).is_some();
            }
        )*};
    }
    integers!(i32, i64, u32, u64, usize);
    false
}

/// Writes a few integers that have the same sum as those that come out of `P`.
pub(super) fn add_up<P: Chain, R: Reads>(call: Call<'_>) -> Flow {
    let (bindings, last) =
        (P::bind(&call.closures[..call.closures.len() - 1]), call.input.len.wrapping_sub(1));
    // An integer's blank value is 0, so a dropped row is added without a branch.
    let mut total = P::Out::blank();
    for_each_row::<P::In, P::Out>(
        call,
        #[inline(always)]
        move |cursor, output| {
            let value = P::take::<R>(&bindings, cursor).unwrap_or_else(P::Out::blank);
            if !add(&mut total, &value)
                && let Err(stop) = output.put(&std::mem::replace(&mut total, value))
            {
                return Some(Err(stop));
            }
            (cursor.index == last).then(|| output.put(&total.clone()))
        },
    )
}
