//! How a type is stored, and what is wrong with its declaration.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Fields, Generics, Ident, Member, Type};

use super::attributes::{Options, Target};
use super::types::is_plain;
use crate::errors::Errors;

pub(super) enum Layout<'a> {
    /// One column for each field that is not skipped.
    Struct(Vec<Field<'a>>),
    /// A one-field tuple struct, stored as its field.
    Newtype(Box<Field<'a>>),
    /// An enum without data: each variant with its name in files.
    Enum(Vec<(&'a Ident, String)>),
    /// The whole value, with serde.
    Serde,
}

pub(super) struct Field<'a> {
    pub(super) member: Member,
    /// The member as closures spell it.
    pub(super) rust_name: String,
    pub(super) column: String,
    pub(super) ty: &'a Type,
    pub(super) options: Options,
    pub(super) position: usize,
    /// Its type has a parameter of the row's.
    pub(super) generic: bool,
    /// Its codec is known to exist, or bounds say so.
    pub(super) certain: bool,
}

impl Field<'_> {
    pub(super) fn is(&self, option: &str) -> bool {
        self.options.get(option).is_some()
    }
}

impl<'a> Layout<'a> {
    pub(super) fn fields(&self) -> &[Field<'a>] {
        match self {
            Self::Struct(fields) => fields,
            Self::Newtype(field) => std::slice::from_ref(field),
            Self::Enum(_) | Self::Serde => &[],
        }
    }

    pub(super) fn of(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let options = Options::parse(&input.attrs, Target::Type, errors);
        match &input.data {
            _ if options.get("serde").is_some() => Self::Serde,
            Data::Struct(data) => {
                let mut fields = fields(&data.fields, &input.generics, &options, errors);
                match (&data.fields, &fields[..]) {
                    (Fields::Unnamed(_), [only]) if !only.is("skip") => {
                        Self::Newtype(Box::new(fields.remove(0)))
                    }
                    _ => Self::Struct(fields),
                }
            }
            Data::Enum(data) => Self::Enum(variants(&input.ident, data, &options, errors)),
            Data::Union(data) => {
                errors.at(data.union_token, "a union cannot be a row; use a struct or an enum");
                Self::Serde
            }
        }
    }
}

fn stored_name(rust_name: &str, own: &Options, container: &Options) -> String {
    let by_case =
        || container.rename_all.map_or_else(|| rust_name.to_owned(), |case| case(rust_name));
    own.rename.as_ref().map_or_else(by_case, syn::LitStr::value)
}

fn mentions(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), generics),
        TokenTree::Ident(name) => {
            generics.type_params().any(|parameter| parameter.ident == name)
                || generics.const_params().any(|parameter| parameter.ident == name)
                || name == "Self"
        }
        _ => false,
    })
}

fn fields<'a>(
    declared: &'a Fields,
    generics: &Generics,
    container: &Options,
    errors: &mut Errors,
) -> Vec<Field<'a>> {
    let mut fields: Vec<Field<'a>> = Vec::new();
    for (field, member) in declared.iter().zip(declared.members()) {
        let options = Options::parse(&field.attrs, Target::Field, errors);
        let (rust_name, plain_name) = match &member {
            Member::Named(name) => (name.unraw().to_string(), name.unraw().to_string()),
            Member::Unnamed(index) => (index.index.to_string(), format!("_{}", index.index + 1)),
        };
        let column = stored_name(&plain_name, &options, container);
        let (ty, position) = (&field.ty, fields.len());
        let generic = mentions(ty.to_token_stream(), generics);
        let certain = generic || is_plain(ty);
        let field = Field { member, rust_name, column, ty, options, position, generic, certain };
        for alone in ["skip", "flatten"].into_iter().filter(|option| field.is(option)) {
            if let Some(other) = field.options.given.iter().find(|other| !other.is_ident(alone)) {
                errors.at(other, format!("a field with `{alone}` has no column of its own, so this option cannot apply; remove one of them"));
                break;
            }
        }
        let is_column = |field: &Field<'_>| !field.is("skip") && !field.is("flatten");
        if let Some(earlier) = fields.iter().find(|earlier| {
            is_column(earlier) && is_column(&field) && earlier.column == field.column
        }) {
            let message = format!(
                "the fields `{}` and `{}` are both the column {:?}; give one another name with `#[encoder(rename = \"…\")]`",
                earlier.rust_name, field.rust_name, field.column
            );
            let token = field
                .options
                .rename
                .as_ref()
                .map_or(field.member.to_token_stream(), ToTokens::to_token_stream);
            errors.at(token, message);
        }
        fields.push(field);
    }
    fields
}

fn variants<'a>(
    name: &Ident,
    data: &'a DataEnum,
    container: &Options,
    errors: &mut Errors,
) -> Vec<(&'a Ident, String)> {
    if data.variants.is_empty() {
        errors.at(name, "an enum with no variants has no values to store; add a variant");
    }
    if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        let message = format!(
            "an enum with data has no column type; put `#[encoder(serde)]` on `{name}` and derive `Serialize` and `Deserialize`, to store it as binary"
        );
        errors.at(&variant.fields, message);
    }
    let mut variants: Vec<(&Ident, String)> = Vec::new();
    for variant in &data.variants {
        let options = Options::parse(&variant.attrs, Target::Variant, errors);
        let stored = stored_name(&variant.ident.unraw().to_string(), &options, container);
        if let Some((earlier, _)) = variants.iter().find(|(_, known)| *known == stored) {
            let message = format!(
                "the variants `{earlier}` and `{}` are both stored as {stored:?}; give one another name with `#[encoder(rename = \"…\")]`",
                variant.ident
            );
            errors.at(&variant.ident, message);
        }
        variants.push((&variant.ident, stored));
    }
    variants
}
