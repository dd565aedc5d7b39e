//! The collections that a test looks a field up in.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::constant::Builtin;
use super::{Constant, Probe};

/// Stands in for a value whose `contains` no trait can take the place of.
type NoList = [(); 0];

/// A collection of std's, whose items or keys are of types that we know.
pub trait Members {
    /// Itself if it gets its `contains` from slices, so that a user's trait would come first.
    type List;

    /// The method that looks one up.
    const METHOD: &'static str;

    /// Those items or keys.
    fn each(&self) -> impl Iterator<Item = &impl Builtin>;

    /// It as that type.
    fn as_list(&self) -> &Self::List;
}

macro_rules! members {
    ($([$($parameter:tt)*] $type:ty: $method:literal, $each:ident, $list:ty = |$own:pat_param| $as_list:expr;)*) => {$(
        impl<T: Builtin, $($parameter)*> Members for $type {
            type List = $list;

            const METHOD: &'static str = $method;

            fn each(&self) -> impl Iterator<Item = &impl Builtin> {
                self.$each()
            }

            fn as_list(&self) -> &$list {
                let $own = self;
                $as_list
            }
        }
    )*};
}
members! {
    [] Vec<T>: "contains", iter, Self = |list| list;
    [const N: usize] [T; N]: "contains", iter, Self = |list| list;
    [] [T]: "contains", iter, NoList = |_| &[];
    [] HashSet<T>: "contains", iter, NoList = |_| &[];
    [] BTreeSet<T>: "contains", iter, NoList = |_| &[];
    [V] HashMap<T, V>: "contains_key", keys, NoList = |_| &[];
    [V] BTreeMap<T, V>: "contains_key", keys, NoList = |_| &[];
}

impl<T: Members + ?Sized> Members for &T {
    type List = T::List;

    const METHOD: &'static str = T::METHOD;

    fn each(&self) -> impl Iterator<Item = &impl Builtin> {
        T::each(self)
    }

    fn as_list(&self) -> &T::List {
        T::as_list(self)
    }
}

/// `(&&Probe(&value)).members()` for such a collection.
pub trait HasMembers<'a, L> {
    /// Its members as a [`Constant::List`], if it is `method` that looks them up.
    fn members(&self, method: &str) -> Constant;
    /// Its [`Members::List`].
    fn list(&self) -> &'a L;
}

impl<'a, T: Members + ?Sized> HasMembers<'a, T::List> for &Probe<'a, T> {
    fn members(&self, method: &str) -> Constant {
        if method != T::METHOD {
            return Constant::Plain;
        }
        Constant::List(self.0.each().map(Builtin::describe).collect())
    }

    fn list(&self) -> &'a T::List {
        self.0.as_list()
    }
}

/// The same for any other value.
pub trait HasNoMembers {
    /// Nothing that a field is compared with.
    fn members(&self, _method: &str) -> Constant {
        Constant::Plain
    }

    /// No list.
    fn list(&self) -> &'static NoList {
        &[]
    }
}

impl<T: ?Sized> HasNoMembers for Probe<'_, T> {}

/// A `contains` for lists that ranks after that of any user's trait, and before that of slices.
pub trait StdContains {
    /// Shows by its type that it was chosen.
    fn contains<A>(&self, _: A) -> Unshadowed {
        Unshadowed
    }
}

impl<T> StdContains for &T {}

/// The result of [`StdContains::contains`].
pub struct Unshadowed;

/// Whether `call`, which is not run, would call [`StdContains::contains`].
pub fn is_of_std<R: 'static>(_call: impl FnOnce() -> R) -> bool {
    TypeId::of::<R>() == TypeId::of::<Unshadowed>()
}
