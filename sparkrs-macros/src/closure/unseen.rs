//! The names that may or may not be variables: called ones, and those inside macros that we cannot
//! see into. They are not captured, and the code here makes an error of each that is a variable.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::captures::code_fault;
use crate::errors::Diagnostic;
use crate::output::{generated, private};

/// A macro that we cannot see into.
pub(super) struct Hidden {
    pub(super) name: Ident,
    /// The names in it that look like variables from outside the closure.
    pub(super) suspects: Vec<Ident>,
    /// One of those is followed by a field.
    pub(super) names_fields: bool,
}

/// `name`, as an expression that compiles only if that is a function and no variable.
pub(super) fn function(name: &Ident) -> TokenStream {
    let span = generated(name.span());
    let private = private(span);
    let (generics, probe) =
        (quote!(<F, P: ::core::panic::UnwindSafe>), quote_spanned!(span=> probe));
    let check = code_fault(&name.to_string()).unless(
        &generics,
        &quote!((F, P)),
        &probe,
        (name.span(), name.span()),
    );
    let checked = quote_spanned! {span=>
        match #private::callee(#name, || #private::type_of_callee(&mut #name)) {
            (function, probe) => { #check function }
        }
    };
    quote_spanned!(name.span()=> (#checked))
}

/// The value of `make`, in which the variable `given` is `argument`. It compiles only if none of
/// `macros` makes it use another variable. The argument goes in a closure, whose type errors do not spell out.
pub(super) fn capturing_nothing(
    argument: &TokenStream,
    make: &TokenStream,
    macros: &[Hidden],
    span: Span,
) -> TokenStream {
    let private = private(span);
    let culprit = macros.iter().find(|hidden| !hidden.suspects.is_empty()).unwrap_or(&macros[0]);
    let mut suspects: Vec<&Ident> = Vec::new();
    for suspect in macros.iter().flat_map(|hidden| &hidden.suspects) {
        if !suspects.contains(&suspect) {
            suspects.push(suspect);
        }
    }
    let name = &culprit.name;
    let (what, at, advice) = match suspects[..] {
        [only] => {
            (format!("`{only}`"), only, format!("start the closure with `let {only} = {only};`"))
        }
        [] => (
            "a variable".to_owned(),
            name,
            "give the variable to the macro as an argument, after `let x = x;`".to_owned(),
        ),
        _ => {
            let names: Vec<_> = suspects.iter().map(|suspect| format!("`{suspect}`")).collect();
            let advice = format!(
                "start the closure with `let x = x;` for each variable among {}",
                names.join(", ")
            );
            ("a variable".to_owned(), name, advice)
        }
    };
    let error = Diagnostic {
        name: "SendToWorkers",
        message: format!(
            "this closure uses {what} only inside `{name}!`, where `pipeline!` cannot see it"
        ),
        label: "so it would not be sent to workers",
        notes: &[&advice],
    };
    let check = error.unless(
        &quote!(<A, P: ::core::ops::Fn(A) -> R, R>),
        &quote!((A, P)),
        &quote_spanned!(span=> proof),
        (at.span(), at.span()),
    );
    quote_spanned! {span=>
        let given = #argument;
        let given = move || given;
        match #private::make(given, async move |given| { let given = #private::once(given); #make }) {
            (closure, proof) => { #check closure }
        }
    }
}
