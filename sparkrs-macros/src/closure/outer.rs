//! The variables that a piece of a closure takes from around it.

use syn::{Expr, Ident, Pat};

use super::scope::{Name, variables};
use super::walk::{Access, Use, Walker};

/// What an expression uses and does not declare.
pub(crate) struct Outer {
    /// Each variable where it is first used, with the fields that follow it there.
    pub(crate) places: Vec<(Ident, Vec<String>)>,
    hidden: Vec<Name>,
}

impl Outer {
    pub(crate) fn of(expr: &Expr) -> Self {
        let mut walker = Walker::new(Access::AsWritten, Vec::new());
        walker.walk(&mut expr.clone(), Use::Value);
        let places =
            walker.found.captures.iter().filter_map(|capture| walker.place(&capture.place));
        let places = places.map(|place| (place.root.clone(), place.members)).collect();
        Self { places, hidden: walker.found.hidden_names }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &Ident> {
        self.places.iter().map(|(variable, _)| variable)
    }

    /// Whether `name` is inside a macro that we cannot see into.
    pub(crate) fn hides(&self, name: &Ident) -> bool {
        self.hidden.contains(&Name::of(name))
    }

    /// Whether it may use `variable`.
    pub(crate) fn uses(&self, variable: &Ident) -> bool {
        self.hides(variable) || self.variables().any(|used| same_variable(used, variable))
    }
}

/// Whether two names in one scope would be the same variable.
pub(crate) fn same_variable(left: &Ident, right: &Ident) -> bool {
    Name::of(left) == Name::of(right)
}

/// The variables that `pattern` binds, and whether each is `mut`.
pub(crate) fn bound_by(pattern: &Pat) -> impl Iterator<Item = (&Ident, bool)> {
    variables(pattern).into_iter().map(|binding| (&binding.ident, binding.mutability.is_some()))
}
