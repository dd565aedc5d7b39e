//! `row!`: a struct that is declared where it is made.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, Token, parse_quote};

use crate::errors::Errors;

/// The fields of a `row!`.
pub(crate) struct RowLiteral(pub(crate) Punctuated<RowField, Token![,]>);

pub(crate) struct RowField {
    attributes: Vec<Attribute>,
    pub(crate) name: Ident,
    pub(crate) value: Expr,
}

impl Parse for RowLiteral {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Punctuated::parse_terminated(input).map(Self)
    }
}

impl Parse for RowField {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attributes = Attribute::parse_outer(input)?;
        if input.peek(syn::Ident) && input.peek2(Token![:]) && !input.peek2(Token![::]) {
            let (name, _colon) = (input.parse()?, input.parse::<Token![:]>()?);
            return Ok(Self { attributes, name, value: input.parse()? });
        }
        let value: Expr = input.parse()?;
        let name = match &value {
            Expr::Path(path) => path.path.get_ident().cloned(),
            _ => None,
        };
        let unnamed = || syn::Error::new_spanned(&value, "this field needs a name: `name: value`");
        Ok(Self { attributes, name: name.ok_or_else(unnamed)?, value })
    }
}

impl ToTokens for RowField {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attributes, name, value } = self;
        tokens.extend(quote!(#(#attributes)* #name: #value));
    }
}

pub(crate) fn expand(row: &RowLiteral) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let mut fields = Vec::new();
    let mut parameters = Vec::new();
    for (index, RowField { attributes, name, .. }) in row.0.iter().enumerate() {
        if row.0.iter().take(index).any(|earlier| earlier.name == *name) {
            errors.at(name, format!("this row already has a field `{name}`"));
        }
        let attributes = attributes.iter().map(|attribute| match attribute.path() {
            path if path.is_ident("flatten") => quote!(#[encoder(#path)]),
            _ => attribute.to_token_stream(),
        });
        let parameter = format_ident!("T{index}");
        fields.push(quote!(#(#attributes)* pub #name: #parameter));
        parameters.push(parameter);
    }
    errors.finish()?;
    let mut declaration: syn::DeriveInput =
        parse_quote!(struct Row<#(#parameters),*> { #(#fields),* });
    let encoder = crate::derive::expand(&declaration);
    if let syn::Data::Struct(data) = &mut declaration.data {
        data.fields.iter_mut().for_each(|field| {
            field.attrs.retain(|attribute| !attribute.path().is_ident("encoder"))
        });
    }
    let (names, values) =
        (row.0.iter().map(|field| &field.name), row.0.iter().map(|field| &field.value));
    let parts: Vec<_> = (0..row.0.len())
        .map(|index| format_ident!("value{index}", span = Span::mixed_site()))
        .collect();
    // The values are computed outside the block, where `Row` still means what the user thinks.
    Ok(quote! {
        (match (#(#values,)*) {
            (#(#parts,)*) => {
                #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::cmp::PartialEq)]
                #declaration
                #encoder
                Row { #(#names: #parts),* }
            }
        })
    })
}
