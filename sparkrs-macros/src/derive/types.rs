//! What is visibly wrong with a field's type.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{GenericArgument, Ident, PathArguments, Type};

/// Types that are rows wherever they are not shadowed, so that the derive need not ask.
const PLAIN: &str = "bool i8 i16 i32 i64 u8 u16 u32 u64 usize f32 f64 String";

/// The name of `ty`, and its first argument.
fn parts(ty: &Type) -> Option<(&Ident, Option<&Type>)> {
    let last = match ty {
        Type::Group(group) => return parts(&group.elem),
        Type::Paren(paren) => return parts(&paren.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return Some((&last.ident, None));
    };
    let first = arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some((&last.ident, first))
}

/// Whether `ty` is one of std's row types, or an `Option` or a `Vec` of one.
pub(super) fn is_plain(ty: &Type) -> bool {
    match parts(ty) {
        Some((name, Some(inner))) => (name == "Option" || name == "Vec") && is_plain(inner),
        Some((name, None)) => PLAIN.split(' ').any(|plain| name == plain),
        None => false,
    }
}

/// A part of a type that no column can hold.
pub(super) struct Flaw {
    pub(super) error: syn::Error,
    /// It may also keep the row from being `Send` and `Sync`.
    pub(super) thread_bound: bool,
}

/// The first flaw in `ty`, which is the type of the field `field` of `row`.
pub(super) fn flaw(ty: &Type, field: &str, row: &Ident) -> Option<Flaw> {
    let mut search = Search { field, row, found: None };
    search.visit_type(ty);
    search.found
}

struct Search<'a> {
    field: &'a str,
    row: &'a Ident,
    found: Option<Flaw>,
}

impl Search<'_> {
    /// What `ty` itself is, the advice, and whether it is bound to a thread.
    fn describe(&self, ty: &Type) -> Option<(&'static str, String, bool)> {
        let inner = |ty: &Type| ty.to_token_stream().to_string().replace(' ', "");
        let owned = |ty: &Type| match ty {
            Type::Slice(slice) => format!("Vec<{}>", inner(&slice.elem)),
            ty if inner(ty) == "str" => "String".to_owned(),
            ty => inner(ty),
        };
        let variants = "store an enum that says which it is, and `match` on that";
        Some(match (ty, parts(ty)) {
            (Type::TraitObject(_), _) => {
                ("a trait object, which has no columns", variants.to_owned(), true)
            }
            (Type::FnPtr(_), _) => {
                ("a function pointer, which has no column", variants.to_owned(), false)
            }
            (Type::Reference(reference), _) if !matches!(*reference.elem, Type::TraitObject(_)) => {
                (
                    "a reference, but a row owns its data",
                    format!("use `{}`", owned(&reference.elem)),
                    false,
                )
            }
            (Type::Ptr(pointer), _) => (
                "a pointer, which means nothing to another process",
                format!("store the value: `{}`", owned(&pointer.elem)),
                true,
            ),
            (Type::Path(path), _) if path.path.is_ident("Self") || self.is_row(path) => (
                "its own row type, so the schema would never end",
                "store the other rows' ids, or mark the field `#[encoder(serde)]`".to_owned(),
                false,
            ),
            (_, Some((name, Some(value))))
                if name == "Option" && parts(value).is_some_and(|(inner, _)| inner == "Option") =>
            {
                (
                    "an `Option` of an `Option`, but a column has only one kind of null",
                    "use one `Option`, or an enum with a variant for each case".to_owned(),
                    false,
                )
            }
            (_, Some((name, Some(value))))
                if ["Box", "Rc", "Arc", "RefCell"].iter().any(|known| name == known)
                    && flaw(value, self.field, self.row).is_none() =>
            {
                (
                    "a pointer or a cell, but a row holds its values directly",
                    format!("use `{}`", owned(value)),
                    true,
                )
            }
            _ => return None,
        })
    }

    fn is_row(&self, path: &syn::TypePath) -> bool {
        path.qself.is_none()
            && path.path.segments.len() == 1
            && path.path.segments[0].ident == *self.row
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_type(&mut self, ty: &Type) {
        match self.describe(ty) {
            _ if self.found.is_some() => {}
            Some((what, advice, thread_bound)) => {
                let message = format!("the field `{}` holds {what}; {advice}", self.field);
                self.found =
                    Some(Flaw { error: syn::Error::new_spanned(ty, message), thread_bound });
            }
            None => visit::visit_type(self, ty),
        }
    }
}
