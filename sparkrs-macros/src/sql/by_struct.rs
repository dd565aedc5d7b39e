//! A column string as Rust, for the body of a closure over a row struct.
//!
//! Every token has the string's span, so the compiler's errors point at it. The closure's walk knows
//! the calls into `sql`, and expands `__column!`.

use heck::ToSnakeCase;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Ident, Index};

use super::{Aggregate, Constant, Item, Sql};
use crate::output::{generated, private, root, variable};

/// The closure's parameter for the row.
pub(crate) fn row_variable() -> Ident {
    variable("row")
}

/// The field for the column `name`: `sum_amount` for `sum(amount)`, and `order_id` for `Order ID`.
pub(crate) fn field_name(name: &str) -> String {
    let is_field = name.chars().all(|c| c == '_' || c.is_ascii_digit() || c.is_lowercase());
    let name = if is_field { name.to_owned() } else { name.to_snake_case() };
    let is_usable = syn::parse_str::<Ident>(&format!("r#{name}")).is_ok();
    if is_usable {
        name
    } else {
        format!("column_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }
}

/// The position in a tuple that the column `name` stands for.
pub(super) fn position(name: &str) -> Option<u32> {
    name.strip_prefix('_')?.parse::<u32>().ok()?.checked_sub(1)
}

pub(super) fn field(name: &str, span: Span) -> Ident {
    let name = field_name(name);
    let is_keyword = syn::parse_str::<Ident>(&name).is_err() || name == "gen";
    if is_keyword { Ident::new_raw(&name, span) } else { Ident::new(&name, span) }
}

impl Item {
    /// The item as a field of `row!`.
    pub(crate) fn row_field(&self) -> syn::Result<TokenStream> {
        let (name, field) = (&self.name, field(&self.name, self.span));
        if position(name).is_some() {
            let message = format!(
                "`{name}` names a part of a tuple, and the result is no tuple; write `{name} AS name`"
            );
            return Err(syn::Error::new(self.span, message));
        }
        let value = self.value.owned(self.span, "cloned");
        Ok(quote!(#[encoder(rename = #name)] #field: #value))
    }

    /// The item as a key.
    pub(crate) fn key(&self) -> TokenStream {
        let (span, private) = (generated(self.span), private(generated(self.span)));
        let mut key = self.value.owned(self.span, "view");
        let nulls = self.nulls_last.map(|last| if last { "nulls_last" } else { "nulls_first" });
        for order in self.descending.then_some("desc").into_iter().chain(nulls) {
            let order = Ident::new(order, span);
            key = quote_spanned!(span=> #private::#order(#key));
        }
        key
    }

    /// The item as a term of a filter.
    pub(crate) fn term(&self) -> TokenStream {
        let (private, condition, text) =
            (private(self.span), self.value.condition(self.span), &self.name);
        quote_spanned!(self.span=> #private::sql::holds(#condition, #text))
    }
}

impl Sql {
    /// The variable for the group's key at `position`.
    pub(crate) fn key_variable(position: usize) -> Ident {
        format_ident!("key{position}", span = Span::mixed_site())
    }

    /// The Rust expression of a column, a key or an aggregate, as far as it is one.
    fn place(&self, span: Span) -> Option<TokenStream> {
        match self {
            Self::Column(path) => {
                let members = path.iter().map(|name| match position(name) {
                    Some(index) => Index { index, span }.into_token_stream(),
                    None => field(name, span).into_token_stream(),
                });
                let row = Ident::new(&row_variable().to_string(), generated(span));
                Some(quote_spanned!(span=> #row #(.#members)*))
            }
            Self::Key(position) => Some(Self::key_variable(*position).into_token_stream()),
            Self::Aggregate(Aggregate { function, arguments, fraction }) => {
                let (function, fraction) = (Ident::new(function, span), fraction.iter());
                let arguments = arguments.iter().map(|argument| argument.owned(span, "view"));
                Some(quote_spanned!(span=> #function(#(#arguments),* #(, #fraction)*)))
            }
            _ => None,
        }
    }

    /// A value that a row or a key can hold. A nested column is taken by the `Place`'s method `taken`.
    fn owned(&self, span: Span, taken: &str) -> TokenStream {
        let (private, taken) = (private(span), Ident::new(taken, span));
        match (self, self.place(span)) {
            (Self::Column(path), Some(place)) if path.len() > 1 => {
                quote_spanned!(span=> #private::sql::Place::#taken(__column!(#place)))
            }
            (Self::Key(_), Some(place)) => quote_spanned!(generated(span)=> #place.clone()),
            (_, Some(place)) => place,
            (_, None) => {
                let value = self.typed(span);
                quote_spanned!(span=> #private::sql::owned(#value))
            }
        }
    }

    fn condition(&self, span: Span) -> TokenStream {
        let (private, value) = (private(span), self.typed(span));
        match self {
            Self::Compare(..) => value,
            _ => quote_spanned!(span=> #private::sql::Condition::condition(#value)),
        }
    }

    /// An expression of the runtime's type `Typed`.
    fn typed(&self, span: Span) -> TokenStream {
        let private = private(span);
        let sql = quote_spanned!(span=> #private::sql);
        let typed: Vec<_> = match self {
            Self::And(_) | Self::Or(_) | Self::Not(_) => {
                self.operands().iter().map(|operand| operand.condition(span)).collect()
            }
            _ => self.operands().iter().map(|operand| operand.typed(span)).collect(),
        };
        let (first, second) = (typed.first(), typed.get(1));
        match self {
            Self::Column(_) => {
                let place = self.place(span);
                quote_spanned!(span=> #sql::Operand::column(__column!(#place)))
            }
            Self::Key(_) | Self::Aggregate(_) => {
                let place = self.place(span);
                quote_spanned!(span=> #sql::Operand::value(&#place))
            }
            Self::Constant(constant) => constant.typed(span),
            Self::Compare(op, _) => {
                let op = Ident::new(op, span);
                quote_spanned!(span=> #sql::Compare::compare(#first, #second, #private::Op::#op))
            }
            Self::Calculate("Div", _) => {
                quote_spanned!(span=> #sql::Arithmetic::divide(#first, #second))
            }
            Self::Calculate(operator, _) => {
                let operator = Ident::new(operator, span);
                quote_spanned!(span=> #sql::Arithmetic::calculate(#first, #second, #sql::Operator::#operator))
            }
            Self::And(_) => quote_spanned!(generated(span)=> #sql::and(#first, || #second)),
            Self::Or(_) => quote_spanned!(generated(span)=> #sql::or(#first, || #second)),
            Self::Like(_) => {
                quote_spanned!(span=> #sql::Typed::like(#sql::Like::text(#first), #sql::Like::text(#second)))
            }
            Self::Not(_) => quote_spanned!(span=> #sql::not(#first)),
            Self::IsNull(operand) if matches!(**operand, Self::Column(_)) => {
                let place = operand.place(span);
                quote_spanned!(span=> #sql::Place::is_null(__column!(#place)))
            }
            Self::IsNull(_) => quote_spanned!(span=> #sql::Typed::is_null(#first)),
        }
    }
}

impl Constant {
    /// An expression of the runtime's type `Typed`.
    pub(super) fn typed(&self, span: Span) -> TokenStream {
        let (private, root) = (private(span), root(span));
        let sql = quote_spanned!(span=> #private::sql);
        let value = match self {
            Self::Variable(name) => Ident::new(name, span).into_token_stream(),
            Self::Bool(truth) => quote!(#truth),
            Self::Integer(number) => Literal::i64_suffixed(*number).into_token_stream(),
            Self::Float(number) => Literal::f64_suffixed(*number).into_token_stream(),
            Self::Decimal(text) => quote_spanned!(span=> const { #root::dec!(#text) }),
            Self::Date(text) => quote_spanned!(span=> const { #root::date!(#text) }),
            Self::Timestamp(text) => quote_spanned!(span=> const { #root::timestamp!(#text) }),
            Self::Text(text) if text.as_bytes().get(4) == Some(&b'-') => {
                return quote_spanned!(span=> #sql::Quoted::<{ #sql::is_moment(#text) }>::value(#text, const { #sql::moment(#text) }));
            }
            Self::Text(text) => quote!(#text),
            Self::Unknown => return quote_spanned!(span=> #sql::unknown()),
        };
        quote_spanned!(span=> #sql::Operand::value(&#value))
    }
}
