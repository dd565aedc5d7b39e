//! A pipeline that is being typed, in which a dot has nothing after it yet.
//!
//! It is expanded as if a field followed, which is then taken out again. The compiler reports the
//! missing name as it would outside the macro, and an editor finds the dot among typed code.

use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};

const MISSING: &str = "__missing";

fn each_level(tokens: TokenStream, change: fn(Vec<TokenTree>) -> TokenStream) -> TokenStream {
    let inner = |token| match token {
        TokenTree::Group(group) => {
            let mut changed = Group::new(group.delimiter(), each_level(group.stream(), change));
            changed.set_span(group.span());
            changed.into()
        }
        other => other,
    };
    change(tokens.into_iter().map(inner).collect())
}

/// `tokens`, with a name after each dot that lacks one.
pub(super) fn complete(tokens: TokenStream) -> TokenStream {
    each_level(tokens, |tokens| {
        let is_dot = |token: Option<&TokenTree>| matches!(token, Some(TokenTree::Punct(dot)) if dot.as_char() == '.');
        let mut completed = TokenStream::new();
        for (index, token) in tokens.iter().enumerate() {
            completed.extend([token.clone()]);
            let (before, next) = (tokens[..index].last(), tokens.get(index + 1));
            let is_joint = |token: Option<&TokenTree>| matches!(token, Some(TokenTree::Punct(punct)) if punct.spacing() == Spacing::Joint);
            let in_range =
                is_dot(before) && is_joint(before) || is_dot(next) && is_joint(Some(token));
            if is_dot(Some(token))
                && !in_range
                && !matches!(next, Some(TokenTree::Ident(_) | TokenTree::Literal(_)))
            {
                completed.extend([TokenTree::from(Ident::new(MISSING, token.span()))]);
            }
        }
        completed
    })
}

/// `tokens`, without the names that [`complete`] added.
pub(super) fn restore(tokens: TokenStream) -> TokenStream {
    each_level(tokens, |tokens| {
        tokens
            .into_iter()
            .filter(|token| !matches!(token, TokenTree::Ident(name) if name == MISSING))
            .collect()
    })
}
