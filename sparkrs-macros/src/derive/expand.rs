//! The implementations of `View` and `Encoder` for each layout.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Generics, Ident, Index, parse_quote};

use super::layout::{Field, Layout};
use crate::output::{generated, private};

/// The parts of the two implementations that depend on the layout. The reader and the writer are
/// tuple structs of their own, because a public type's associated types cannot name private ones.
#[derive(Default)]
struct Parts {
    readers: Vec<TokenStream>,
    writers: Vec<TokenStream>,
    new_readers: Vec<TokenStream>,
    new_writers: Vec<TokenStream>,
    constants: TokenStream,
    field: TokenStream,
    blank: TokenStream,
    read: TokenStream,
    reread: TokenStream,
    put: TokenStream,
    pad: TokenStream,
    variable_bytes: TokenStream,
    finish: TokenStream,
    reset_skipped: TokenStream,
}

/// Quotes with the hygiene that keeps generated variables apart from the user's constants.
macro_rules! code {
    ($($tokens:tt)*) => { quote_spanned!(Span::mixed_site()=> $($tokens)*) };
}

fn codec(field: &Field<'_>) -> TokenStream {
    let (ty, span) = (field.ty, generated(field.ty.span()));
    let private = private(span);
    if field.is("serde") {
        quote_spanned!(span=> #private::SerdeCodec<#ty>)
    } else {
        quote_spanned!(span=> #private::Plain<#ty>)
    }
}

/// An expression for the field's `Field`, with its options but not yet its name.
fn described(field: &Field<'_>) -> TokenStream {
    let (private, codec) = (private(Span::mixed_site()), codec(field));
    let mut changes = Vec::new();
    for flag in ["flatten", "unsigned", "source_file"].into_iter().filter(|flag| field.is(flag)) {
        let flag = Ident::new(flag, Span::call_site());
        changes.push(code!(field.options.#flag = true;));
    }
    if let Some(format) = &field.options.format {
        changes.push(code!(field.options.format = ::core::option::Option::Some(::core::convert::Into::into(#format));));
    }
    if let Some(option) = field.options.get("default") {
        let column = quote_spanned!(generated(option.span())=> #private::default_column::<#codec>);
        changes.push(
            code!(field.options.default = ::core::option::Option::Some(#private::Code(#column));),
        );
    }
    let plain = code!(<#codec as #private::Codec>::field());
    if changes.is_empty() { plain } else { code!({ let mut field = #plain; #(#changes)* field }) }
}

/// Whether the type has `Drop`, as a constant expression.
fn has(question: &str) -> TokenStream {
    let (private, question) =
        (private(Span::mixed_site()), Ident::new(question, Span::call_site()));
    code!({ use #private::Lacks as _; #private::#question::<Self>::YES })
}

fn structure(fields: &[Field<'_>]) -> Parts {
    let private = private(Span::mixed_site());
    let (skipped, stored): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.is("skip"));
    let codecs: Vec<_> = stored.iter().map(|field| codec(field)).collect();
    let members: Vec<_> = stored.iter().map(|field| &field.member).collect();
    let names: Vec<_> = stored.iter().map(|field| &field.rust_name).collect();
    let columns = stored.iter().map(|field| &field.column);
    let descriptions = stored.iter().map(|field| described(field));
    let at: Vec<_> = (0..stored.len()).map(Index::from).collect();
    let defaults: Vec<_> = skipped
        .iter()
        .map(|field| {
            let ty = field.ty;
            quote_spanned!(generated(ty.span())=> <#ty as ::core::default::Default>::default())
        })
        .collect();
    let skipped: Vec<_> = skipped.iter().map(|field| &field.member).collect();
    let (skips, drops, derefs) = (!skipped.is_empty(), has("HasDrop"), has("HasDeref"));
    Parts {
        readers: codecs.iter().map(|codec| code!(<#codec as #private::Codec>::Reader<'__a>)).collect(),
        writers: codecs.iter().map(|codec| code!(#private::Slot<#codec>)).collect(),
        new_readers: codecs.iter().zip(&at).map(|(codec, at)| code!(<#codec as #private::Codec>::reader(#private::child(column, #at)))).collect(),
        new_writers: at.iter().map(|at| code!(#private::Slot::new(needed.child(#at), capacity))).collect(),
        constants: code!(const SKIPS: bool = #skips #(|| <#codecs as #private::Codec>::SKIPS)*;),
        field: code!(#private::derived_struct(::std::vec![#(#descriptions.named(#columns, #names)),*], #drops || #derefs)),
        blank: code!(Self { #(#members: <#codecs as #private::Codec>::blank(),)* #(#skipped: #defaults,)* }),
        read: code! {
            Self {
                #(#members: #private::read_field::<#codecs, __R>(&reader.#at, index, const { #private::bit(#names) }),)*
                #(#skipped: #defaults,)*
            }
        },
        reread: code! {
            #(#private::reread_field::<#codecs, __R>(&mut self.#members, &reader.#at, index, const { #private::bit(#names) });)*
            #(self.#skipped = #defaults;)*
        },
        put: code!(#(writer.#at.put(&self.#members);)*),
        pad: code!(#(writer.#at.pad();)*),
        variable_bytes: code!(0 #(+ writer.#at.variable_bytes())*),
        finish: code!(#private::Column::structure(len, ::std::vec![#(writer.#at.finish(len)),*])),
        reset_skipped: code! {
            if const { <Self as #private::Encoder>::SKIPS } {
                #(<#codecs as #private::Codec>::reset_skipped(&mut self.#members);)*
                #(self.#skipped = #defaults;)*
            }
        },
    }
}

/// The parts of a type that is stored as one value of `codec`; reading and writing are left to fill in.
fn stored_as(codec: &TokenStream) -> Parts {
    let private = private(Span::mixed_site());
    let codec = code!(<#codec as #private::Codec>);
    Parts {
        readers: vec![code!(#codec::Reader<'__a>)],
        writers: vec![code!(#codec::Writer)],
        new_readers: vec![code!(#codec::reader(column))],
        new_writers: vec![code!(#codec::writer(&#private::Fields::All, capacity))],
        field: code!(#codec::field()),
        blank: code!(#codec::blank()),
        read: code!(#codec::read::<#private::Everything>(&reader.0, index)),
        reread: code!(*self = <Self as #private::Encoder>::read::<__R>(reader, index);),
        put: code!(#codec::put(self, &mut writer.0);),
        pad: code!(#codec::pad(&mut writer.0);),
        variable_bytes: code!(#codec::variable_bytes(&writer.0)),
        finish: code!(#codec::finish(writer.0, len)),
        ..Parts::default()
    }
}

fn newtype(field: &Field<'_>) -> Parts {
    let (private, codec, inner, drops) =
        (private(Span::mixed_site()), codec(field), described(field), has("HasDrop"));
    let parts = stored_as(&codec);
    let (blank, read, codec) = (&parts.blank, &parts.read, code!(<#codec as #private::Codec>));
    Parts {
        constants: code!(const SKIPS: bool = #codec::SKIPS; const NULLABLE: bool = #codec::NULLABLE;),
        field: code!(#private::derived_newtype(#inner, #drops)),
        blank: code!(Self(#blank)),
        read: code!(Self(#read)),
        reread: code!(#codec::reread::<#private::Everything>(&mut self.0, &reader.0, index);),
        put: code!(#codec::put(&self.0, &mut writer.0);),
        reset_skipped: code!(#codec::reset_skipped(&mut self.0);),
        ..parts
    }
}

fn enumeration(variants: &[(&Ident, String)]) -> Parts {
    let private = private(Span::mixed_site());
    let parts = stored_as(&code!(#private::Plain<i32>));
    let (idents, names): (Vec<_>, Vec<_>) = variants.iter().cloned().unzip();
    let (positions, first, position) =
        ((0..).take(variants.len()).collect::<Vec<i32>>(), idents[0], &parts.read);
    Parts {
        field: code!(#private::derived_enum(&[#(#names),*])),
        blank: code!(Self::#first {}),
        read: code!(match #position { #(#positions => Self::#idents {},)* _ => Self::#first {} }),
        put: code!(writer.0.push(match self { #(Self::#idents {} => #positions,)* });),
        ..parts
    }
}

/// The type's generics, with the bounds that its fields need of them.
fn bounded(input: &DeriveInput, layout: &Layout<'_>) -> Generics {
    fn mentions(tokens: TokenStream, names: &[&Ident]) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Group(group) => mentions(group.stream(), names),
            TokenTree::Ident(ident) => names.contains(&&ident),
            _ => false,
        })
    }
    let mut generics = input.generics.clone();
    let parameters: Vec<_> =
        input.generics.type_params().map(|parameter| &parameter.ident).collect();
    if parameters.is_empty() {
        return generics;
    }
    let (private, name, (_, arguments, _)) =
        (private(Span::mixed_site()), &input.ident, input.generics.split_for_impl());
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(#name #arguments: ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync));
    predicates.extend(
        parameters
            .iter()
            .map(|parameter| -> syn::WherePredicate { parse_quote!(#parameter: 'static) }),
    );
    let fields = match layout {
        Layout::Struct(fields) => &fields[..],
        Layout::Newtype(field) => std::slice::from_ref(&**field),
        Layout::Enum(_) => &[],
        Layout::Serde => {
            predicates.push(parse_quote!(#name #arguments: #private::SerdeValue));
            &[]
        }
    };
    for field in fields.iter().filter(|field| mentions(field.ty.to_token_stream(), &parameters)) {
        let ty = field.ty;
        if field.is("skip") || field.is("default") {
            predicates.push(parse_quote!(#ty: ::core::default::Default));
        }
        if field.is("serde") {
            predicates.push(parse_quote!(#ty: #private::SerdeValue));
        } else if !field.is("skip") {
            predicates.push(parse_quote!(#ty: #private::Encoder));
        }
    }
    generics
}

pub(super) fn encoder(input: &DeriveInput, layout: &Layout<'_>) -> TokenStream {
    let parts = match layout {
        Layout::Struct(fields) => structure(fields),
        Layout::Newtype(field) => newtype(field),
        Layout::Enum(variants) => enumeration(variants),
        Layout::Serde => {
            let (private, name, (_, arguments, _)) =
                (private(Span::mixed_site()), &input.ident, input.generics.split_for_impl());
            stored_as(&quote!(#private::SerdeCodec<#name #arguments>))
        }
    };
    implement(input, &bounded(input, layout), parts)
}

/// Implementations that type-check whatever is wrong with the type. They are never run.
pub(super) fn stub(input: &DeriveInput) -> TokenStream {
    if input.generics.lifetimes().next().is_some() {
        return TokenStream::new();
    }
    let never = || code!(::core::unreachable!());
    let parts = Parts {
        field: never(),
        blank: never(),
        read: never(),
        variable_bytes: never(),
        finish: never(),
        ..Parts::default()
    };
    implement(input, &bounded(input, &Layout::Enum(Vec::new())), parts)
}

fn implement(input: &DeriveInput, generics: &Generics, parts: Parts) -> TokenStream {
    let Parts {
        readers,
        writers,
        new_readers,
        new_writers,
        constants,
        field,
        blank,
        read,
        reread,
        put,
        pad,
        variable_bytes,
        finish,
        reset_skipped,
    } = parts;
    let (private, name) = (private(Span::mixed_site()), &input.ident);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let mut borrowing = generics.clone();
    borrowing.params.insert(0, parse_quote!('__a));
    let (reader_parameters, reader_arguments, _) = borrowing.split_for_impl();
    let marker = code!(::core::marker::PhantomData);
    code! {
        const _: () = {
            pub struct __Reader #reader_parameters (#(#readers,)* #marker<&'__a #name #arguments>) #bounds;
            pub struct __Writer #parameters (#(#writers,)* #marker<#name #arguments>) #bounds;

            #[automatically_derived]
            impl #parameters #private::View for #name #arguments #bounds {
                type Owned = Self;

                #[inline(always)]
                fn put(&self, writer: &mut __Writer #arguments) { #put }
            }

            #[automatically_derived]
            impl #parameters #private::Encoder for #name #arguments #bounds {
                type Nullable = ::core::option::Option<Self>;
                type NonNull = Self;
                type Reader<'__a> = __Reader #reader_arguments;
                type Writer = __Writer #arguments;
                #constants

                fn field() -> #private::Field { #field }

                #[inline(always)]
                fn blank() -> Self { #blank }

                #[inline]
                fn reader(column: &#private::Column) -> Self::Reader<'_> { __Reader(#(#new_readers,)* #marker) }

                #[inline(always)]
                fn read<__R: #private::Reads>(reader: &Self::Reader<'_>, index: usize) -> Self { #read }

                #[inline(always)]
                fn reread<__R: #private::Reads>(&mut self, reader: &Self::Reader<'_>, index: usize) { #reread }

                #[inline]
                fn writer(needed: &#private::Fields, capacity: usize) -> Self::Writer { __Writer(#(#new_writers,)* #marker) }

                #[inline]
                fn pad(writer: &mut Self::Writer) { #pad }

                #[inline(always)]
                fn variable_bytes(writer: &Self::Writer) -> usize { #variable_bytes }

                #[inline]
                fn finish(writer: Self::Writer, len: usize) -> #private::Column { #finish }

                #[inline(always)]
                fn reset_skipped(&mut self) { #reset_skipped }
            }
        };
    }
}
