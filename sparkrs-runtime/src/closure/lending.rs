//! A field as the receiver of a method, where the macro has only the method's name to go by.
//!
//! The name tells how std's types take their receiver. Any other type may have a method of that
//! name that takes it the other way, and so is given in the form that suits both.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::Probe;
use super::constant::Builtin;

/// One of std's types that owns memory, or a `Row`, whose methods of those names borrow it too.
pub trait Container {}

impl Container for String {}
impl Container for crate::row::Row {}
impl<T> Container for Option<T> {}
impl<T> Container for Vec<T> {}
impl<T, const N: usize> Container for [T; N] {}
impl<T> Container for VecDeque<T> {}
impl<T> Container for BTreeSet<T> {}
impl<T, S> Container for HashSet<T, S> {}
impl<K, V> Container for BTreeMap<K, V> {}
impl<K, V, S> Container for HashMap<K, V, S> {}

/// `(&&Probe(&field)).lend()` for a container.
pub trait LendContainer<'a, T> {
    /// The field itself.
    fn lend(&self) -> &'a T;
}

impl<'a, T: Container> LendContainer<'a, T> for &Probe<'a, T> {
    #[inline(always)]
    fn lend(&self) -> &'a T {
        self.0
    }
}

/// `(&&Probe(&field)).lend()` for any other field that the closure expects to own.
pub trait LendOther<T> {
    /// A copy.
    fn lend(&self) -> T;
}

impl<T: Clone> LendOther<T> for Probe<'_, T> {
    #[inline(always)]
    fn lend(&self) -> T {
        self.0.clone()
    }
}

/// `(&&Probe(&field)).consumable()` for a type that we know.
pub trait ConsumeBuiltin<T> {
    /// A copy.
    fn consumable(&self) -> T;
}

impl<T: Builtin + Clone> ConsumeBuiltin<T> for &Probe<'_, T> {
    #[inline(always)]
    fn consumable(&self) -> T {
        self.0.clone()
    }
}

/// `(&&Probe(&field)).consumable()` for any other field of a borrowed row.
pub trait ConsumeOther<'a, T> {
    /// The field itself.
    fn consumable(&self) -> &'a T;
}

impl<'a, T> ConsumeOther<'a, T> for Probe<'a, T> {
    #[inline(always)]
    fn consumable(&self) -> &'a T {
        self.0
    }
}
