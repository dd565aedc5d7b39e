//! Asking whether a closure gets a `Vec`'s items by a method of slices, or by that of a user's trait.

use super::Probe;
use super::members::{NoList, Unshadowed};

/// A `Vec`, or a reference to one.
pub trait Listed {
    /// The `Vec`.
    type Vec;
}

impl<T> Listed for Vec<T> {
    type Vec = Self;
}

impl<T: Listed> Listed for &T {
    type Vec = T::Vec;
}

/// `(&&Probe(&value)).vec()` gives a value of the type of the `Vec`, for code that is not run.
pub trait IsVec<V> {
    /// That value.
    fn vec(&self) -> V {
        unreachable!("it is only asked for its type")
    }
}

impl<T: Listed> IsVec<T::Vec> for &Probe<'_, T> {}
impl<T: ?Sized> IsVec<NoList> for Probe<'_, T> {}

/// Methods that rank after those of a user's traits that take `self` or `&self`, and before those of slices.
#[allow(missing_docs, reason = "each shows by its type that it was chosen")]
pub trait StdItems {
    fn iter(&mut self) -> Unshadowed {
        Unshadowed
    }

    fn first(&mut self) -> Unshadowed {
        Unshadowed
    }

    fn last(&mut self) -> Unshadowed {
        Unshadowed
    }
}

impl<T> StdItems for T {}

/// `(&&Probe(&result)).chosen()` gives a type that borrows nothing, and says whose method gave `result`.
pub trait IsChosen<R: Default> {
    /// A value of that type.
    fn chosen(&self) -> R {
        R::default()
    }
}

impl IsChosen<Unshadowed> for &Probe<'_, Unshadowed> {}
impl<T> IsChosen<()> for Probe<'_, T> {}
