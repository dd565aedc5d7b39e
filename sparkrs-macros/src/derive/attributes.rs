//! `#[encoder(…)]`.

use heck::{
    ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase,
    ToUpperCamelCase,
};
use syn::meta::ParseNestedMeta;
use syn::{Attribute, LitStr, Path};

use crate::errors::Errors;

/// What an attribute is written on, which decides the options it may have.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Type,
    Field,
    Variant,
}

impl Target {
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Type => &["rename_all", "serde"],
            Self::Field => &[
                "rename",
                "default",
                "skip",
                "flatten",
                "format",
                "unsigned",
                "source_file",
                "serde",
            ],
            Self::Variant => &["rename"],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Type => "a struct or an enum",
            Self::Field => "a field",
            Self::Variant => "a variant",
        }
    }
}

type Case = fn(&str) -> String;

const CASES: [(&str, Case); 8] = [
    ("lowercase", str::to_lowercase),
    ("UPPERCASE", str::to_uppercase),
    ("PascalCase", str::to_upper_camel_case),
    ("camelCase", str::to_lower_camel_case),
    ("snake_case", str::to_snake_case),
    ("SCREAMING_SNAKE_CASE", str::to_shouty_snake_case),
    ("kebab-case", str::to_kebab_case),
    ("SCREAMING-KEBAB-CASE", str::to_shouty_kebab_case),
];

/// The options on one type, field or variant.
#[derive(Default)]
pub(super) struct Options {
    /// Every option that is given.
    pub(super) given: Vec<Path>,
    pub(super) rename: Option<LitStr>,
    pub(super) rename_all: Option<Case>,
    pub(super) format: Option<LitStr>,
}

impl Options {
    pub(super) fn parse(attributes: &[Attribute], target: Target, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("encoder"))
        {
            if let Err(error) = attribute.parse_nested_meta(|meta| options.add(&meta, target)) {
                errors.add(error);
            }
        }
        options
    }

    /// The token of the option `name`, if it is given.
    pub(super) fn get(&self, name: &str) -> Option<&Path> {
        self.given.iter().find(|path| path.is_ident(name))
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>, target: Target) -> syn::Result<()> {
        let name = meta.path.get_ident().map(ToString::to_string).unwrap_or_default();
        let refuse = |message: String| Err(syn::Error::new_spanned(&meta.path, message));
        let known = target.options();
        if !known.contains(&name.as_str()) {
            let near = known.iter().find(|option| strsim::osa_distance(option, &name) <= 2);
            let advice = match near {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("its options are `{}`", known.join("`, `")),
            };
            return refuse(format!(
                "`{name}` is not an option of `#[encoder]` on {}; {advice}",
                target.name()
            ));
        }
        if self.get(&name).is_some() {
            return refuse(format!("`{name}` is given twice; remove one"));
        }
        let text = || {
            let text = meta.value().and_then(|value| value.parse::<LitStr>());
            text.map_err(|_| {
                syn::Error::new_spanned(
                    &meta.path,
                    format!("`{name}` needs a string: `{name} = \"…\"`"),
                )
            })
        };
        match name.as_str() {
            "rename" => self.rename = Some(text()?),
            "format" => self.format = Some(text()?),
            "rename_all" => self.rename_all = Some(case(&text()?)?),
            _ if meta.input.is_empty() || meta.input.peek(syn::Token![,]) => {}
            _ => return refuse(format!("`{name}` takes no value: write `#[encoder({name})]`")),
        }
        self.given.push(meta.path.clone());
        Ok(())
    }
}

fn case(name: &LitStr) -> syn::Result<Case> {
    let found = CASES.iter().find(|(known, _)| *known == name.value());
    found.map(|(_, case)| *case).ok_or_else(|| {
        let known = CASES.map(|(known, _)| format!("{known:?}")).join(", ");
        syn::Error::new_spanned(
            name,
            format!("unknown case {:?}; use one of {known}", name.value()),
        )
    })
}
