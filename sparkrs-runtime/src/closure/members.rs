//! The collections that a test looks a field up in.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::constant::Builtin;
use super::{Constant, Probe};

/// The most members that are copied into a test. A larger collection is asked by its own method.
const MAX_MEMBERS: usize = 1 << 17;

/// Stands in for a value whose `contains` is its own, and so comes before that of any trait.
pub struct NoList;

/// A collection of std's, whose items or keys are of types that we know.
pub trait Members {
    /// Itself if it gets its `contains` from slices, so that a user's trait would come first.
    type List;

    /// Whether it is such a list.
    const IS_LIST: bool;

    /// The method that looks one up, unless a user's trait may come first in a way that the list does not show.
    const METHOD: Option<&'static str>;

    /// Those items or keys.
    fn each(&self) -> impl ExactSizeIterator<Item = &impl Builtin>;
}

macro_rules! members {
    ($([$($parameter:tt)*] $type:ty: $method:literal, $each:ident, $list:ty, $is_list:literal;)*) => {$(
        impl<T: Builtin, $($parameter)*> Members for $type {
            type List = $list;

            const IS_LIST: bool = $is_list;
            const METHOD: Option<&'static str> = Some($method);

            fn each(&self) -> impl ExactSizeIterator<Item = &impl Builtin> {
                self.$each()
            }
        }
    )*};
}
members! {
    [] Vec<T>: "contains", iter, Self, true;
    [const N: usize] [T; N]: "contains", iter, Self, true;
    [] [T]: "contains", iter, NoList, false;
    [] HashSet<T>: "contains", iter, NoList, false;
    [] BTreeSet<T>: "contains", iter, NoList, false;
    [V] HashMap<T, V>: "contains_key", keys, NoList, false;
    [V] BTreeMap<T, V>: "contains_key", keys, NoList, false;
}

impl<T: Members + ?Sized> Members for &T {
    type List = T::List;

    const IS_LIST: bool = T::IS_LIST;
    const METHOD: Option<&'static str> = if T::IS_LIST { None } else { T::METHOD };

    fn each(&self) -> impl ExactSizeIterator<Item = &impl Builtin> {
        T::each(self)
    }
}

/// `(&&Probe(&value)).members(method)` for such a collection.
pub trait HasMembers<L> {
    /// Its members as a [`Constant::List`], if it is `method` that looks them up.
    fn members(&self, method: &str) -> Constant;

    /// A place of the type of its list, for code that is not run.
    fn list<'a>(&self) -> &'a mut L {
        unreachable!("it is only asked for its type")
    }
}

impl<T: Members + ?Sized> HasMembers<T::List> for &Probe<'_, T> {
    fn members(&self, method: &str) -> Constant {
        let members = self.0.each();
        if Some(method) != T::METHOD || members.len() > MAX_MEMBERS {
            return Constant::Plain;
        }
        Constant::List(members.map(Builtin::describe).collect())
    }
}

/// The same for any other value.
pub trait HasNoMembers {
    /// Nothing that a field is compared with.
    fn members(&self, _method: &str) -> Constant {
        Constant::Plain
    }

    /// No list.
    fn list<'a>(&self) -> &'a mut NoList {
        unreachable!("it is only asked for its type")
    }
}

impl<T: ?Sized> HasNoMembers for Probe<'_, T> {}

/// A `contains` for lists that ranks after any of a user's traits that takes `self` or `&self`, and
/// before that of slices.
pub trait StdContains {
    /// Shows by its type that it was chosen.
    fn contains<A>(&mut self, _: A) -> Unshadowed {
        Unshadowed
    }
}

impl<T> StdContains for T {}

/// The result of a method of [`StdContains`] or [`StdItems`](super::StdItems).
#[derive(Default)]
pub struct Unshadowed;

/// Whether `call`, which is not run, would call one of those.
pub fn is_of_std<R: 'static>(_call: impl FnOnce() -> R) -> bool {
    TypeId::of::<R>() == TypeId::of::<Unshadowed>()
}
