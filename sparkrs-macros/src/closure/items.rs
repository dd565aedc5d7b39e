//! Following the items of a list in the row into the closures and loops that are given them.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::{Expr, ExprMethodCall};

use super::bare;
use super::scope::{Binding, FieldPath, ITEM};
use super::walk::{Use, Walker};
use crate::output::{generated, private};

/// What follows the classes in the step of a method that sees no more of a list than its length.
const LENGTH: &str = " len";

/// Methods of slices that give one item.
const ENDS: &[&str] = &["first", "last"];

/// Methods of slices that give their items, in an iterator or in an `Option`.
const GIVING: &[&str] = &["first", "iter", "last"];

/// Methods of those that give their items only to their last argument.
const TAKING: &[&str] = &[
    "all",
    "and_then",
    "any",
    "filter_map",
    "find_map",
    "flat_map",
    "is_none_or",
    "is_some_and",
    "map",
    "map_or",
    "position",
];

/// Those that also pass them on.
const PASSING: &[&str] = &["filter", "find", "skip_while", "take_while"];

fn is_among(call: &ExprMethodCall, names: &[&str]) -> bool {
    names.iter().any(|name| call.method == name)
}

fn ends_in_closure(call: &ExprMethodCall) -> bool {
    matches!(call.args.last(), Some(Expr::Closure(closure)) if closure.inputs.len() == 1)
}

/// An expression that says whether `call` is to the method of slices. `row` declares the closure's parameter.
pub(super) fn is_of_slices(call: &ExprMethodCall, row: &TokenStream) -> TokenStream {
    let (ExprMethodCall { receiver, method, .. }, span) = (call, generated(call.method.span()));
    let private = private(span);
    quote_spanned!(span=> #private::is_of_std(|| {
        use #private::StdItems as _;
        #[allow(unused)]
        #row
        (&&#private::Probe(&(&&#private::Probe(&#receiver)).vec().#method())).chosen()
    }))
}

impl Walker {
    /// Whether the receiver of `call` is a part of a parameter. Only then can it be asked whether a
    /// user's trait has the method.
    fn can_ask(&self, call: &ExprMethodCall) -> bool {
        let root = self.place(&call.receiver).and_then(|place| self.scope.find(place.root));
        matches!(root, Some(Binding::Row { .. })) && !self.found.declares_items
    }

    /// What follows the classes in the step of `call`, whose result has this `usage`, if it sees only a
    /// part of a list that it is called on.
    pub(super) fn note_list_call(&mut self, call: &ExprMethodCall, usage: &Use) -> Option<String> {
        let is_plain = call.args.is_empty() && call.turbofish.is_none();
        let gives_end = is_among(call, ENDS) && is_plain && self.can_ask(call);
        if gives_end || *usage == Use::Items && call.method != "into_iter" {
            self.found.list_calls.push(call.clone());
        }
        let counts = is_among(call, &["len", "is_empty"]) || *usage == Use::Items;
        let end = if gives_end { format!(" {}", call.method) } else { String::new() };
        (counts || gives_end).then(|| [if counts { LENGTH } else { "" }, &end].concat())
    }

    /// The way to the items that `expr` gives, if they are those of a list in the row.
    pub(super) fn items_of(&self, expr: &Expr) -> Option<FieldPath> {
        let Expr::MethodCall(call) = bare(expr) else { return None };
        match self.row_path(&call.receiver) {
            Some(list) => {
                let gives =
                    call.method == "into_iter" || self.can_ask(call) && is_among(call, GIVING);
                (gives && call.args.is_empty()).then(|| [list, vec![ITEM.to_owned()]].concat())
            }
            None => self
                .items_of(&call.receiver)
                .filter(|_| is_among(call, PASSING) && ends_in_closure(call)),
        }
    }

    /// Walks the receiver and the arguments of `call` if nothing but closures that are written in place
    /// sees the items of its receiver, and says whether it did.
    pub(super) fn walk_items(&mut self, call: &mut ExprMethodCall, usage: &Use) -> bool {
        let ends = is_among(call, TAKING) && ends_in_closure(call)
            || is_among(call, &["count", "is_some", "is_none"]) && call.args.is_empty();
        let Some(item) = self.items_of(&call.receiver).filter(|_| ends || *usage == Use::Items)
        else {
            return false;
        };
        self.walk_base(&mut call.receiver, Use::Items);
        self.walk_arguments(call, &item);
        true
    }

    /// Walks what a `for` loop goes through, and gives the way to its items if they are in the row.
    pub(super) fn walk_iterated(&mut self, expr: &mut Expr) -> Option<FieldPath> {
        if let Some((list, false)) = self.borrowed_part(expr) {
            self.walk_unread(|walker| walker.walk(expr, Use::Value));
            let [length, item] = [format!(".lmo{LENGTH}"), ITEM.to_owned()]
                .map(|step| [&list[..], &[step]].concat());
            self.found.usage.read(length);
            return Some(item);
        }
        let item = self.items_of(expr);
        self.walk(expr, if item.is_some() { Use::Items } else { Use::Value });
        item
    }
}
