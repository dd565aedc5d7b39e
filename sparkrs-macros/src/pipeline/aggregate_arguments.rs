//! The values that aggregates are given for each row, as one tree of pairs.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident};

use super::aggregate_calls::{Call, Parameter};
use crate::closure::{Outer, bare, same_variable};
use crate::output::{generated, private, tree, variable};

/// `items` as a [`tree`] of tuples, which is an expression or a pattern as they are.
pub(super) fn pairs(items: &[TokenStream], span: Span) -> TokenStream {
    tree(items, &|left, right| quote_spanned!(span=> (#left, #right)))
        .unwrap_or_else(|| quote_spanned!(span=> ()))
}

/// The different expressions that are computed for each row.
pub(super) struct Arguments(pub(super) Vec<Expr>);

impl Arguments {
    pub(super) fn of(calls: &[Call]) -> Self {
        let mut arguments = Self(Vec::new());
        for (parameter, argument) in calls.iter().flat_map(Call::arguments) {
            if matches!(parameter, Parameter::Row | Parameter::Present)
                && arguments.position(argument).is_none()
            {
                arguments.0.push(argument.clone());
            }
        }
        arguments
    }

    fn position(&self, argument: &Expr) -> Option<usize> {
        let outer = Outer::of(argument);
        self.0.iter().position(|known| {
            bare(known) == bare(argument)
                && Outer::of(known)
                    .variables()
                    .zip(outer.variables())
                    .all(|(a, b)| same_variable(a, b))
        })
    }

    /// The expression for them all.
    pub(super) fn values(&self, span: Span) -> TokenStream {
        let value = |(index, argument): (usize, &Expr)| {
            // A variable is moved into the tuple, so it is cloned if a later argument needs it.
            let Expr::Path(path) = bare(argument) else { return argument.to_token_stream() };
            let later =
                |name: &Ident| self.0[index + 1..].iter().any(|later| Outer::of(later).uses(name));
            let clone =
                path.path.get_ident().is_some_and(later).then(|| quote_spanned!(span=> .clone()));
            quote!(#argument #clone)
        };
        pairs(&self.0.iter().enumerate().map(value).collect::<Vec<_>>(), span)
    }

    /// The runtime's `Argument` for `argument`, from the variable `arguments`, between two affixes.
    pub(super) fn find(
        &self,
        argument: &Expr,
        prefix: TokenStream,
        suffix: TokenStream,
    ) -> TokenStream {
        let (mut position, mut count) = (self.position(argument).unwrap_or_default(), self.0.len());
        let ends: Vec<_> =
            argument.to_token_stream().into_iter().map(|token| generated(token.span())).collect();
        let (first, last) = (ends[0], ends[ends.len() - 1]);
        let (private, arguments) = (private(first), variable("arguments"));
        let mut code = prefix;
        code.extend(quote_spanned!(first=> #private::aggregates::Argument::of));
        code.extend(quote_spanned!(last=> (&#arguments)));
        while count > 1 {
            let half = count / 2;
            code.extend(if position < half {
                quote_spanned!(last=> .left())
            } else {
                quote_spanned!(last=> .right())
            });
            (position, count) =
                if position < half { (position, half) } else { (position - half, count - half) };
        }
        code.extend(suffix);
        code
    }
}
