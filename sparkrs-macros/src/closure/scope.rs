//! What the names in a closure refer to.

use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Ident, Item, Member, Pat, UseTree};

/// The way to a field by its Rust names; empty for the row itself.
pub(crate) type FieldPath = Vec<String>;

/// A variable's name, with the macro expansion that it was written in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Name {
    text: String,
    expansion: String,
}

impl Name {
    pub(super) fn of(ident: &Ident) -> Self {
        // A user's macro and its caller may each have an `x`. Stable Rust shows which is which
        // only in a span's debug form, `#3 bytes(…)`; where that differs, names are told by text.
        let span = format!("{:?}", ident.span());
        let expansion =
            span.strip_prefix('#').and_then(|rest| rest.split(' ').next()).unwrap_or_default();
        Self { text: ident.unraw().to_string(), expansion: expansion.to_owned() }
    }
}

/// Whether a name is spelled as a variable is, and not as a constant, a type or a variant.
pub(super) fn is_variable(ident: &Ident) -> bool {
    !ident.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// What a name that the closure declares stands for.
#[derive(Clone)]
pub(super) enum Binding {
    Local,
    /// The row or a part of it, bound by a parameter; with `reference`, a reference to that.
    Row {
        path: FieldPath,
        reference: bool,
    },
}

/// The names in scope, innermost last.
#[derive(Default)]
pub(super) struct Scope(Vec<(Name, Binding)>);

impl Scope {
    pub(super) fn find(&self, ident: &Ident) -> Option<&Binding> {
        let name = Name::of(ident);
        self.0.iter().rev().find(|(known, _)| *known == name).map(|(_, binding)| binding)
    }

    pub(super) fn depth(&self) -> usize {
        self.0.len()
    }

    /// Forgets what was declared since the scope had `depth`.
    pub(super) fn leave(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    /// Declares the variables of `pattern` as locals.
    pub(super) fn declare(&mut self, pattern: &Pat) {
        self.0.extend(
            variables(pattern)
                .into_iter()
                .map(|binding| (Name::of(&binding.ident), Binding::Local)),
        );
    }

    /// Declares what an item inside the closure names.
    pub(super) fn declare_item(&mut self, item: &Item) {
        fn imported<'a>(tree: &'a UseTree, names: &mut Vec<&'a Ident>) {
            match tree {
                UseTree::Path(path) => imported(&path.tree, names),
                UseTree::Name(name) => names.push(&name.ident),
                UseTree::Rename(rename) => names.push(&rename.rename),
                UseTree::Group(group) => group.items.iter().for_each(|tree| imported(tree, names)),
                UseTree::Glob(_) => {}
            }
        }
        let mut names = Vec::new();
        match item {
            Item::Fn(item) => names.push(&item.sig.ident),
            Item::Const(item) => names.push(&item.ident),
            Item::Static(item) => names.push(&item.ident),
            Item::Use(item) => imported(&item.tree, &mut names),
            _ => {}
        }
        self.0.extend(names.into_iter().map(|name| (Name::of(name), Binding::Local)));
    }

    /// Declares the variables of the parameter `pattern`, which matches the row's part at `path`.
    /// The parts whose use cannot be followed are added to `unfollowed`.
    pub(super) fn declare_row(
        &mut self,
        pattern: &Pat,
        path: &[String],
        reference: bool,
        unfollowed: &mut Vec<FieldPath>,
    ) {
        let inside = |name: String| [path, &[name]].concat();
        let is_rest = |pattern: &Pat| matches!(pattern, Pat::Rest(_));
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Ident(binding)
                if binding.mutability.is_none()
                    && binding.by_ref.is_none()
                    && binding.subpat.is_none() =>
            {
                self.0.push((
                    Name::of(&binding.ident),
                    Binding::Row { path: path.to_vec(), reference },
                ));
            }
            Pat::Type(typed) => self.declare_row(&typed.pat, path, reference, unfollowed),
            Pat::Paren(paren) => self.declare_row(&paren.pat, path, reference, unfollowed),
            Pat::Reference(inner) if reference => {
                self.declare_row(&inner.pat, path, false, unfollowed)
            }
            Pat::Tuple(tuple) if !tuple.elems.iter().rev().skip(1).any(is_rest) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    self.declare_row(part, &inside(index.to_string()), reference, unfollowed);
                }
            }
            Pat::Struct(structure) => {
                for field in &structure.fields {
                    self.declare_row(
                        &field.pat,
                        &inside(member_name(&field.member)),
                        reference,
                        unfollowed,
                    );
                }
            }
            _ => {
                unfollowed.push(path.to_vec());
                self.declare(pattern);
            }
        }
    }
}

/// The variables that `pattern` binds.
pub(super) fn variables(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Variables<'a>(Vec<&'a syn::PatIdent>);
    impl<'a> Visit<'a> for Variables<'a> {
        fn visit_pat_ident(&mut self, binding: &'a syn::PatIdent) {
            self.0.extend(is_variable(&binding.ident).then_some(binding));
            syn::visit::visit_pat_ident(self, binding);
        }

        /// A guard's own closures and `let`s are not the pattern's.
        fn visit_expr(&mut self, _: &'a syn::Expr) {}
    }
    let mut variables = Variables(Vec::new());
    variables.visit_pat(pattern);
    variables.0
}
