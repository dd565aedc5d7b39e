//! `pipeline!`: finds the operators in a method chain, and rewrites those that take code.

mod aggregate;
mod aggregate_calls;
mod aggregate_scope;
mod fuse;
mod join;
mod operators;
mod partitions;
mod table;
mod window;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprMethodCall};

use crate::output::{Errors, error_expression};

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let parse = |input: syn::parse::ParseStream<'_>| {
        let chain = input.parse::<Expr>()?;
        input.parse::<Option<syn::Token![,]>>()?;
        Ok(chain)
    };
    let chain = match syn::parse::Parser::parse2(parse, input) {
        Ok(chain) => chain,
        Err(error) => return error_expression(error),
    };
    let mut errors = Errors::default();
    let code = rewrite(&chain, &mut errors);
    errors.finish().map_or_else(error_expression, |()| code)
}

/// A chain that is rewritten up to some point.
struct Chain {
    /// The expression so far, without `run`.
    code: TokenStream,
    /// The row operators that follow it, and may yet be fused with more.
    run: fuse::Run,
    /// What finishes the last operator, unless the next one continues it.
    ending: Option<TokenStream>,
    /// The name of the last method.
    last: String,
    /// An action has been passed, so what follows is plain Rust.
    ended: bool,
}

impl Chain {
    /// The expression so far.
    fn take(&mut self) -> TokenStream {
        self.take_for(None)
    }

    /// The same, with its last run fused with `action` if there is one.
    fn take_for(&mut self, action: Option<&syn::Ident>) -> TokenStream {
        self.code.extend(self.ending.take());
        std::mem::take(&mut self.run).finish(std::mem::take(&mut self.code), action)
    }

    fn append(&mut self, tokens: TokenStream) {
        self.code = self.take();
        self.code.extend(tokens);
    }

    fn call(&mut self, call: &ExprMethodCall, errors: &mut Errors) {
        let name = call.method.to_string();
        if name == "sum" {
            self.code = self.take_for(Some(&call.method));
        }
        match table::find(&name).filter(|_| !self.ended) {
            Some(operator) => {
                if let Err(error) = (operator.rewrite)(self, call, errors) {
                    errors.add(error);
                }
            }
            None => self.append(as_written(call)),
        }
        self.ended |= table::is_action(&name, &self.last);
        self.last = name;
    }
}

/// The call without its receiver.
fn as_written(call: &ExprMethodCall) -> TokenStream {
    let ExprMethodCall { dot_token, method, turbofish, paren_token, args, .. } = call;
    let mut tokens = quote!(#dot_token #method #turbofish);
    paren_token.surround(&mut tokens, |tokens| args.to_tokens(tokens));
    tokens
}

/// Rewrites a whole chain, which may be an operator's argument.
fn rewrite(expr: &Expr, errors: &mut Errors) -> TokenStream {
    follow(expr, errors).take()
}

fn follow(expr: &Expr, errors: &mut Errors) -> Chain {
    let start = |code| Chain {
        code,
        run: fuse::Run::default(),
        ending: None,
        last: String::new(),
        ended: false,
    };
    let mut then = |receiver: &Expr, tokens: TokenStream| {
        let mut chain = follow(receiver, errors);
        chain.append(tokens);
        chain
    };
    match expr {
        Expr::MethodCall(call) => {
            let mut chain = follow(&call.receiver, errors);
            chain.call(call, errors);
            chain
        }
        Expr::Try(attempt) => then(&attempt.expr, attempt.question_token.to_token_stream()),
        Expr::Field(syn::ExprField { base, dot_token, member, .. }) => {
            then(base, quote!(#dot_token #member))
        }
        Expr::Group(group) if matches!(*group.expr, Expr::MethodCall(_) | Expr::Try(_)) => {
            follow(&group.expr, errors)
        }
        Expr::Paren(paren) => {
            let mut chain = follow(&paren.expr, errors);
            let inner = chain.take();
            paren.paren_token.surround(&mut chain.code, |tokens| tokens.extend(inner));
            chain
        }
        Expr::Reference(syn::ExprReference { and_token, mutability, expr, .. }) => {
            let inner = rewrite(expr, errors);
            start(quote!(#and_token #mutability #inner))
        }
        head => start(head.to_token_stream()),
    }
}
