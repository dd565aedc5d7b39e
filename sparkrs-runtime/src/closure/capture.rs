//! What a closure may capture, sorted by type when it is compiled.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::captured::{Held, Lent, Shipped};
use crate::ship::{conjure, user_value};

/// A value that can be copied to workers.
#[diagnostic::on_unimplemented(
    message = "this closure captures a `{Self}`, which cannot be sent to workers",
    label = "`{Self}` is not `Send + Sync + Clone + Serialize + DeserializeOwned`",
    note = "build it once for each partition: `.map_partitions(|rows| {{ let value = …; rows.map(…) }})`",
    note = "or build it inside the closure, or keep it in a `static`"
)]
pub trait Capture {
    /// Copies the value.
    fn ship<H>(&self) -> Shipped<H>;

    /// Copies the value into an `Arc`.
    fn ship_shared<H>(&self) -> Shipped<H>;
}

#[diagnostic::do_not_recommend]
impl<T> Capture for T
where
    T: ToOwned + Serialize + Send + Sync + ?Sized + 'static,
    Box<T>: DeserializeOwned,
{
    fn ship<H>(&self) -> Shipped<H> {
        Shipped::serialized(self, |bytes| Some(Arc::new(decode::<T>(bytes)?)))
    }

    fn ship_shared<H>(&self) -> Shipped<H> {
        Shipped::serialized(self, |bytes| Some(Arc::new(Arc::new(decode::<T>(bytes)?))))
    }
}

fn decode<T: ?Sized>(bytes: &[u8]) -> Option<Arc<T>>
where
    Box<T>: DeserializeOwned,
{
    user_value::decode::<Box<T>>(bytes).ok().map(Arc::from)
}

/// The kinds of captured variable. `(&&&Probe(&variable)).capture_kind()` picks the most specific.
pub mod kinds {
    use super::{Arc, Capture, Held, Lent, Shipped, conjure};
    use crate::closure::Probe;

    /// Any value that is not of another kind.
    pub struct Value;
    /// A shared reference: the value behind it is copied.
    pub struct Reference;
    /// An `Arc`: the value in it is copied.
    pub struct Shared;
    /// The name of a function, which has nothing to copy.
    pub struct Function;

    macro_rules! kind {
        ($name:ident: [$($generics:tt)*] $probe:ty => $kind:ident) => {
            #[allow(missing_docs, reason = "only its method's name matters")]
            pub trait $name {
                fn capture_kind(&self) -> $kind {
                    $kind
                }
            }
            impl<$($generics)*> $name for $probe {}
        };
    }
    kind!(IsValue: [T: ?Sized] Probe<'_, T> => Value);
    kind!(IsReference: [T: ?Sized] &&Probe<'_, &T> => Reference);
    kind!(IsShared: [T: ?Sized] &&Probe<'_, Arc<T>> => Shared);

    #[allow(missing_docs, reason = "only its method's name matters")]
    pub trait IsFunction<Arguments> {
        fn capture_kind(&self) -> Function {
            Function
        }
    }
    impl<F: Fn() -> R, R> IsFunction<()> for &Probe<'_, F> {}
    impl<F: Fn(A) -> R, A, R> IsFunction<(A,)> for &Probe<'_, F> {}
    impl<F: Fn(A, B) -> R, A, B, R> IsFunction<(A, B)> for &Probe<'_, F> {}
    impl<F: Fn(A, B, C) -> R, A, B, C, R> IsFunction<(A, B, C)> for &Probe<'_, F> {}

    impl Value {
        /// Copies the variable.
        pub fn ship<T: Capture>(self, variable: &T) -> Shipped<Held<T>> {
            variable.ship()
        }
    }

    impl Reference {
        /// Copies what the variable refers to.
        pub fn ship<T: Capture + ?Sized>(self, variable: &&T) -> Shipped<Lent<T>> {
            T::ship(variable)
        }
    }

    impl Shared {
        /// Copies what the variable holds.
        pub fn ship<T: Capture + ?Sized>(self, variable: &Arc<T>) -> Shipped<Held<Arc<T>>> {
            T::ship_shared(variable)
        }
    }

    impl Function {
        /// Notes the function's type.
        pub fn ship<F: Copy + Send + Sync + 'static>(self, _: &F) -> Shipped<Held<F>> {
            // SAFETY: the driver had a value of `F`.
            Shipped::decoded(Vec::new(), "function", |_| {
                Some(Arc::new(Arc::new(unsafe { conjure::<F>() })))
            })
        }
    }
}
