//! A column string as the runtime's tree, for rows whose columns are found by name.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;

use super::by_struct::{field, position};
use super::{Aggregate, Constant, Item, Sql};
use crate::output::{private, variable};

/// The most parts that a row's tuple has.
const TUPLE: usize = 12;

impl Item {
    /// The runtime's `Item`. The aggregates in it are added to `calls`.
    pub(crate) fn by_name(&self, calls: &mut Vec<TokenStream>) -> TokenStream {
        let (Self { name, descending, .. }, private) = (self, private(Span::mixed_site()));
        let value = self.value.by_name(self.span, calls);
        let nulls_last = match self.nulls_last {
            Some(last) => quote!(::core::option::Option::Some(#last)),
            None => quote!(::core::option::Option::None),
        };
        quote!(#private::sql::dynamic::Item::new(#name, #value).ordered(#descending, #nulls_last))
    }
}

impl Sql {
    /// The runtime's `Sql`. The aggregates in it are added to `calls`.
    pub(crate) fn by_name(&self, span: Span, calls: &mut Vec<TokenStream>) -> TokenStream {
        let private = private(Span::mixed_site());
        let sql = quote!(#private::sql);
        let operands: Vec<_> =
            self.operands().iter().map(|operand| operand.by_name(span, calls)).collect();
        let part = |side: &str, position: usize| {
            let name = format!("_{}", position + 1);
            quote!(#sql::Sql::column(&[#side, #name]))
        };
        let variant = |name: &str| Ident::new(name, Span::call_site());
        let function = match self {
            Self::Column(path) => return quote!(#sql::Sql::column(&[#(#path),*])),
            Self::Constant(constant) => {
                // The closure that is written beside this reports a date that cannot be.
                let value = match constant {
                    Constant::Date(text) => {
                        quote!(#sql::Operand::value(&#sql::moment(#text).date()))
                    }
                    Constant::Timestamp(text) => quote!(#sql::Operand::value(&#sql::moment(#text))),
                    _ => constant.typed(span),
                };
                return quote!(#sql::Sql::constant(#value));
            }
            Self::Key(position) => return part("_1", *position),
            Self::Aggregate(Aggregate { function, fraction, .. }) => {
                let fraction = fraction.unwrap_or_default();
                calls.push(quote!((#function, ::std::vec![#(#operands),*], #fraction)));
                return part("_2", calls.len() - 1);
            }
            Self::Compare(op, _) => {
                let op = variant(op);
                quote!(Compare(#private::Op::#op))
            }
            Self::Calculate(operator, _) => {
                let operator = variant(operator);
                quote!(Calculate(#sql::Operator::#operator))
            }
            Self::And(_) => quote!(And),
            Self::Or(_) => quote!(Or),
            Self::Like(_) => quote!(Like),
            Self::Not(_) => quote!(Not),
            Self::IsNull(_) => quote!(IsNull),
        };
        quote!(#sql::Sql::Call(#sql::Function::#function, ::std::vec![#(#operands),*]))
    }
}

/// The `Type` of a struct that has every field that `items` name, at every depth.
pub(crate) fn stand_in<'a>(items: impl IntoIterator<Item = &'a Item>) -> TokenStream {
    let (mut fields, mut has_positions) = (Vec::new(), false);
    for item in items {
        item.value.each(&mut |value| {
            let Sql::Column(path) = value else { return };
            for name in path {
                let field = field(name, Span::mixed_site());
                has_positions |= position(name).is_some();
                if !fields.contains(&field) {
                    fields.push(field);
                }
            }
        });
    }
    let (private, name) = (private(Span::mixed_site()), variable("Columns"));
    let column = quote!(#private::sql::Unknown<#name>);
    let parts = std::iter::repeat_n(&column, TUPLE);
    let positions = has_positions.then(|| {
        quote! {
            impl ::core::ops::Deref for #name {
                type Target = (#(#parts,)*);
                fn deref(&self) -> &Self::Target { ::core::unreachable!() }
            }
        }
    });
    quote!({
        struct #name { #(#fields: #column),* }
        #positions
        #private::Type::<#name>::new()
    })
}
