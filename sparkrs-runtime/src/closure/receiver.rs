//! What an operator is applied to, and the types that its closures are then given.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::dataset::Dataset;
use crate::encoder::Encoder;

/// A type as a value, to tell inference the parameters of a closure.
pub struct Type<T>(PhantomData<fn() -> T>);

impl<T> Type<T> {
    /// The type `T`.
    #[allow(clippy::new_without_default, reason = "only the macro's output makes one")]
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

/// The type of `value`.
pub fn type_of<T>(_value: &T) -> Type<T> {
    Type::new()
}

/// The type of `value`, for a trait's `required`.
#[inline(always)]
pub fn phantom<T>(_value: &T) -> PhantomData<T> {
    PhantomData
}

/// A pipeline that ends in no action.
#[must_use = "a pipeline does nothing until an action such as `collect`, `show` or `write` runs it"]
pub fn pipeline<D>(dataset: D) -> D {
    dataset
}

/// A dataset, or a pointer to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Dataset`, so `pipeline!` cannot apply this operator to it",
    label = "this operator needs a `Dataset`",
    note = "a `Result<Dataset<_>>` needs a `?` first; iterators and `Option`s belong outside `pipeline!`"
)]
pub trait AsDataset {
    /// The type of its rows.
    type Row: Encoder;
    /// The dataset.
    fn as_dataset(&self) -> &Dataset<Self::Row>;
}

#[diagnostic::do_not_recommend]
impl<T: Encoder> AsDataset for Dataset<T> {
    type Row = T;

    fn as_dataset(&self) -> &Self {
        self
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<D: AsDataset> AsDataset for $pointer {
            type Row = D::Row;

            fn as_dataset(&self) -> &Dataset<D::Row> {
                D::as_dataset(self)
            }
        }
    )*};
}
pointers!(&D, &mut D, Box<D>, Arc<D>, std::rc::Rc<D>);

/// The dataset that an operator is applied to.
pub fn dataset<D: AsDataset>(receiver: &D) -> &Dataset<D::Row> {
    receiver.as_dataset()
}

/// A row that is a key and a value.
#[diagnostic::on_unimplemented(
    message = "this operator needs a dataset of `(key, value)` pairs, not of `{Self}`",
    label = "the rows here are `{Self}`",
    note = "make pairs first, with `.key_by(|row| …)` or `.map(|row| (key, value))`"
)]
pub trait Pair: Encoder {
    /// The first part.
    type Key: Encoder;
    /// The second part.
    type Value: Encoder;
}

#[diagnostic::do_not_recommend]
impl<K: Encoder, V: Encoder> Pair for (K, V) {
    type Key = K;
    type Value = V;
}

/// The dataset that an operator on pairs is applied to.
pub fn pairs<T: Pair>(receiver: &Dataset<T>) -> Dataset<(T::Key, T::Value)> {
    receiver.rows.clone().typed()
}

impl<T: Encoder> Dataset<T> {
    #[doc(hidden)]
    pub fn __row(&self) -> Type<T> {
        Type::new()
    }
}

impl<K: Encoder, V: Encoder> Dataset<(K, V)> {
    #[doc(hidden)]
    pub fn __value(&self) -> Type<V> {
        Type::new()
    }
}

/// A closure that `pipeline!` has checked. The macro replaces every call that has this bound, so
/// nothing implements it, and a call outside the macro does not compile.
#[diagnostic::on_unimplemented(
    message = "an operator that takes a closure or a column string must be inside `pipeline!`",
    label = "this is not inside `pipeline!`",
    note = "wrap the whole chain: `pipeline!(orders.filter(|o| o.amount > 1000.0).count())`"
)]
pub trait InPipeline {
    #[doc(hidden)]
    fn rewritten(self) -> !;
}

/// A closure from `&T` to `U` that `pipeline!` has checked, for an operator that takes column strings
/// too. As one bound, it gives a string outside the macro one error.
#[diagnostic::on_unimplemented(
    message = "an operator that takes a closure or a column string must be inside `pipeline!`",
    label = "this is not inside `pipeline!`",
    note = "wrap the whole chain: `pipeline!(orders.filter(|o| o.amount > 1000.0).count())`"
)]
pub trait FnInPipeline<T, U>: Fn(&T) -> U + InPipeline {}
