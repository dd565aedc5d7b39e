//! One scope-aware walk over a closure's body. It notes every use of the row and of outer
//! variables, and rewrites each for the way that the expansion binds it.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    BinOp, Block, Expr, ExprMethodCall, ExprStruct, Ident, Item, Pat, Stmt, UnOp,
    parse_quote_spanned,
};

use super::findings::{Capture, Findings, Pass};
use super::methods::{self, Effect, Receiver};
use super::scope::{Binding, FieldPath, Name, Scope, is_variable, member_name, variables};
use crate::output::{generated, private};

/// How the expansion gives the closure its row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// As the user's closure expects it.
    AsWritten,
    /// By reference, as the closure expects; and fields that it names by value are cloned.
    Key,
    /// By reference, though the closure expects to own it: what it would move is cloned.
    Lent,
}

/// What is done with an expression.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Use {
    /// It is moved or copied.
    Value,
    Borrow,
    /// It is the receiver of a method that, by its name, borrows it.
    Lend,
    /// It is the receiver of a method that, by its name, takes it by value.
    Consume,
    /// Any of these, or it is changed.
    Unknown,
    /// It is this part of the closure's result.
    Result(FieldPath),
    /// It is this part of a result that is only written, and so may borrow.
    View(FieldPath),
}

pub(super) struct Walker {
    pub(super) access: Access,
    pub(super) scope: Scope,
    pub(super) found: Findings,
    /// Captures that a macro may name unseen, which are therefore bound by value.
    pub(super) by_value: Vec<Name>,
    /// How many of the body's own closures the walk is in.
    nesting: usize,
}

/// A variable followed by fields, such as `o.address.city` or `*count`.
pub(super) struct Place<'a> {
    pub(super) root: &'a Ident,
    pub(super) members: Vec<String>,
    /// The variable itself is dereferenced.
    derefs: bool,
}

impl Walker {
    pub(super) fn new(access: Access, by_value: Vec<Name>) -> Self {
        Self { access, scope: Scope::default(), found: Findings::default(), by_value, nesting: 0 }
    }

    pub(super) fn note(&mut self, effect: Effect) {
        self.found.usage.effect = self.found.usage.effect.max(effect);
    }

    pub(super) fn note_exit(&mut self) {
        self.found.exits |= self.nesting == 0;
    }

    /// Notes a value of type `Constant`, and gives its position.
    pub(super) fn note_constant(&mut self, constant: TokenStream) -> usize {
        let constants = &mut self.found.constants;
        self.found.usage.constants.push(constants.len());
        constants.push(constant);
        constants.len() - 1
    }

    /// Notes a value from outside the closure, whose type the runtime has to vouch for.
    pub(super) fn note_outer_value(&mut self, value: &Expr) -> usize {
        let private = private(Span::mixed_site());
        self.note_constant(
            quote_spanned!(generated(value.span())=> (&&#private::Probe(&#value)).constant()),
        )
    }

    pub(super) fn place<'a>(&self, expr: &'a Expr) -> Option<Place<'a>> {
        match expr {
            Expr::Path(path) if path.qself.is_none() => {
                path.path.get_ident().map(|root| Place { root, members: Vec::new(), derefs: false })
            }
            Expr::Paren(inner) => self.place(&inner.expr),
            Expr::Group(inner) => self.place(&inner.expr),
            Expr::Field(field) => {
                let mut place = self.place(&field.base)?;
                place.members.push(member_name(&field.member));
                Some(place)
            }
            // Any other `*` calls a `Deref`, which may lead anywhere.
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let place = self
                    .place(&unary.expr)
                    .filter(|place| place.members.is_empty() && !place.derefs)?;
                let reference = matches!(
                    self.scope.find(place.root),
                    Some(Binding::Row { reference: true, .. })
                );
                reference.then_some(Place { derefs: true, ..place })
            }
            _ => None,
        }
    }

    /// The part of the row that `expr` names.
    pub(super) fn row_path(&self, expr: &Expr) -> Option<FieldPath> {
        let place = self.place(expr)?;
        let Binding::Row { path, .. } = self.scope.find(place.root)? else { return None };
        Some([path.clone(), place.members].concat())
    }

    pub(super) fn walk(&mut self, expr: &mut Expr, usage: Use) {
        let Some(place) = self.place(expr) else { return self.walk_other(expr, usage) };
        match self.scope.find(place.root).cloned() {
            Some(Binding::Local) => {}
            Some(Binding::Row { path, reference }) => {
                let is_reference = reference && place.members.is_empty() && !place.derefs;
                self.use_row(expr, [path, place.members].concat(), is_reference, usage);
            }
            None if is_variable(place.root) => {
                let (root, members) = (place.root.clone(), place.members);
                self.use_capture(expr, &root, members, &usage);
            }
            None => self.use_item(expr),
        }
    }

    fn use_row(&mut self, expr: &mut Expr, path: FieldPath, is_reference: bool, usage: Use) {
        match &usage {
            Use::Result(to) | Use::View(to) => {
                self.found.passes.push(Pass { to: to.clone(), from: path, except: None })
            }
            _ => self.found.usage.read(path),
        }
        self.found.borrows |= matches!(usage, Use::Borrow | Use::Lend);
        self.found.needs_ownership |= usage == Use::Unknown;
        if self.access == Access::AsWritten || is_reference && self.access == Access::Key {
            return;
        }
        let span = generated(expr.span());
        if self.access == Access::Lent
            && self.place(expr).is_some_and(|place| place.members.is_empty())
        {
            *expr = parse_quote_spanned!(span=> *#expr);
        }
        match usage {
            Use::Value | Use::Result(_) => {
                *expr = parse_quote_spanned!(span=> ::core::clone::Clone::clone(&#expr))
            }
            Use::View(_) => *expr = parse_quote_spanned!(span=> &#expr),
            Use::Lend if self.access == Access::Lent => {
                let private = private(span);
                let value = quote_spanned!(span=> (&&#private::Probe(&#expr)).lend());
                self.hoist(expr, value);
            }
            // In a key, a user's own method may have such a name and borrow, so only std's types are cloned.
            Use::Consume if self.access == Access::Key => {
                let private = private(span);
                *expr = parse_quote_spanned!(span=> (&&#private::Probe(&#expr)).consumable());
            }
            Use::Consume => {
                let value = quote_spanned!(span=> ::core::clone::Clone::clone(&#expr));
                self.hoist(expr, value);
            }
            _ => {}
        }
    }

    /// Replaces a method's receiver with a variable that is set to `value` before the body runs,
    /// so that it lives as long as the row would have.
    fn hoist(&mut self, receiver: &mut Expr, value: TokenStream) {
        let span = generated(receiver.span());
        let variable = format_ident!("receiver{}", self.found.receivers.len(), span = span);
        *receiver = parse_quote_spanned!(span=> #variable);
        self.found.receivers.push((variable, value));
    }

    /// Notes that `place` is captured, and gives the variable that refers to its copy.
    pub(super) fn capture(&mut self, place: &Expr, root: &Ident, members: Vec<String>) -> Ident {
        self.note_outer_value(place);
        let (name, captures) = (Name::of(root), &mut self.found.captures);
        if let Some(known) =
            captures.iter().find(|known| known.root == name && known.members == members)
        {
            return known.binding.clone();
        }
        // A whole variable keeps its name, because format strings and macros use it.
        let binding = if members.is_empty() && root != "self" {
            root.clone()
        } else {
            let plain = format_ident!(
                "{}",
                [&[syn::ext::IdentExt::unraw(root).to_string()], &members[..]].concat().join("_")
            );
            let taken = plain == "self" || captures.iter().any(|known| known.binding == plain);
            let unique = if taken { format_ident!("{plain}_{}", captures.len()) } else { plain };
            format_ident!("{unique}", span = generated(root.span()))
        };
        captures.push(Capture {
            root: name,
            members,
            place: place.clone(),
            binding: binding.clone(),
        });
        binding
    }

    fn use_capture(&mut self, expr: &mut Expr, root: &Ident, members: Vec<String>, usage: &Use) {
        let whole = members.is_empty() && root != "self";
        let mut binding = self.capture(expr, root, members);
        let span = generated(expr.span());
        if whole {
            binding = root.clone();
        }
        if !(whole && self.by_value.contains(&Name::of(root))) {
            *expr = parse_quote_spanned!(span=> *#binding);
        }
        if matches!(usage, Use::View(_)) {
            *expr = parse_quote_spanned!(span=> &#expr);
        }
    }

    /// A constant, a static, a variant or a function.
    fn use_item(&mut self, expr: &Expr) {
        let name = match expr {
            Expr::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()),
            _ => self.place(expr).map(|place| place.root.to_string()),
        };
        match name {
            Some(name) if name == "None" => {}
            Some(name) if name.len() > 1 && name == name.to_uppercase() => {
                self.note_outer_value(expr);
            }
            _ => self.note(Effect::Anything),
        }
    }

    fn walk_other(&mut self, expr: &mut Expr, usage: Use) {
        let inside = |name: String| match &usage {
            Use::Result(path) => Use::Result([&path[..], &[name]].concat()),
            Use::View(path) => Use::View([&path[..], &[name]].concat()),
            _ => Use::Value,
        };
        match expr {
            Expr::Paren(inner) => self.walk(&mut inner.expr, usage),
            Expr::Group(inner) => self.walk(&mut inner.expr, usage),
            Expr::Path(_) => self.use_item(expr),
            Expr::Field(field) => self.walk(&mut field.base, Use::Borrow),
            Expr::Index(index) => {
                self.note(Effect::Panic);
                self.walk(&mut index.expr, Use::Borrow);
                self.walk(&mut index.index, Use::Value);
            }
            Expr::Reference(reference) => {
                let usage = if reference.mutability.is_some() { Use::Unknown } else { Use::Borrow };
                self.walk(&mut reference.expr, usage);
            }
            Expr::RawAddr(address) => self.walk(&mut address.expr, Use::Unknown),
            Expr::Unary(unary) => {
                if matches!(unary.op, UnOp::Neg(_)) && !matches!(*unary.expr, Expr::Lit(_)) {
                    self.note(Effect::Panic);
                }
                let usage =
                    if matches!(unary.op, UnOp::Deref(_)) { Use::Borrow } else { Use::Value };
                self.walk(&mut unary.expr, usage);
            }
            Expr::Binary(binary) => {
                let (left, right, effect) = operands(binary.op);
                self.note(effect);
                self.walk(&mut binary.left, left);
                self.walk(&mut binary.right, right);
            }
            Expr::Assign(assign) => {
                self.walk(&mut assign.right, Use::Value);
                self.walk(&mut assign.left, Use::Unknown);
            }
            Expr::Tuple(tuple) => {
                for (index, part) in tuple.elems.iter_mut().enumerate() {
                    self.walk(part, inside(index.to_string()));
                }
            }
            Expr::Struct(literal) => self.walk_struct(literal, &usage),
            Expr::MethodCall(call) => self.walk_method(call, usage),
            Expr::Call(call) => {
                let name = self.callee(&mut call.func);
                let is_order =
                    matches!(name.as_deref(), Some("desc" | "nulls_last" | "nulls_first"));
                let wraps = is_order && call.args.len() == 1 && matches!(usage, Use::View(_));
                if !wraps
                    && !matches!(
                        name.as_deref(),
                        Some("Some" | "f64::from" | "i64::from" | "u64::from" | "String::from")
                    )
                {
                    self.note(Effect::Anything);
                }
                for argument in &mut call.args {
                    self.walk(argument, if wraps { inside(String::new()) } else { Use::Value });
                }
            }
            Expr::Block(block) if block.label.is_none() => {
                let usage =
                    if matches!(usage, Use::Result(_) | Use::View(_)) { usage } else { Use::Value };
                self.walk_block(&mut block.block, usage);
            }
            Expr::Macro(invocation) => self.walk_macro(&mut invocation.mac, &usage),
            _ => self.walk_control(expr),
        }
    }

    /// The expressions that declare names or change the flow of control.
    fn walk_control(&mut self, expr: &mut Expr) {
        let depth = self.scope.depth();
        match expr {
            // Its variables last until the `if`, `while` or arm that it is in is left.
            Expr::Let(binding) => {
                self.walk(&mut binding.expr, matched_by(&binding.pat));
                return self.declare(&mut binding.pat);
            }
            Expr::If(branch) => {
                self.walk(&mut branch.cond, Use::Value);
                self.visit_block_mut(&mut branch.then_branch);
                self.scope.leave(depth);
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.walk(otherwise, Use::Value));
            }
            Expr::Match(choice) => {
                let by_reference =
                    choice.arms.iter().any(|arm| matched_by(&arm.pat) == Use::Unknown);
                self.walk(&mut choice.expr, if by_reference { Use::Unknown } else { Use::Value });
                for arm in &mut choice.arms {
                    self.declare(&mut arm.pat);
                    self.walk(&mut arm.body, Use::Value);
                    self.scope.leave(depth);
                }
            }
            Expr::ForLoop(each) => {
                self.note(Effect::Panic);
                self.walk(&mut each.expr, Use::Value);
                self.declare(&mut each.pat);
                self.visit_block_mut(&mut each.body);
            }
            Expr::Closure(closure) => {
                closure.inputs.iter_mut().for_each(|parameter| self.declare(parameter));
                self.nesting += 1;
                self.walk(&mut closure.body, Use::Value);
                self.nesting -= 1;
            }
            _ => {
                match expr {
                    Expr::Return(_) | Expr::Try(_) => {
                        self.note_exit();
                        self.note(Effect::Anything);
                    }
                    Expr::Array(_)
                    | Expr::Cast(_)
                    | Expr::Lit(_)
                    | Expr::Range(_)
                    | Expr::Repeat(_) => {}
                    _ => self.note(Effect::Anything),
                }
                visit_mut::visit_expr_mut(self, expr);
            }
        }
        self.scope.leave(depth);
    }

    /// Declares the variables of `pattern`, and walks its guard.
    pub(super) fn declare(&mut self, pattern: &mut Pat) {
        self.scope.declare(pattern);
        if let Pat::Guard(guarded) = pattern {
            self.walk(&mut guarded.guard, Use::Value);
        }
    }

    /// The path of a called function, if it is not a variable. A called name is never captured.
    fn callee(&mut self, function: &mut Expr) -> Option<String> {
        match function {
            Expr::Path(path)
                if path.path.get_ident().is_none_or(|name| self.scope.find(name).is_none()) =>
            {
                Some(
                    path.path
                        .segments
                        .iter()
                        .map(|segment| segment.ident.to_string())
                        .collect::<Vec<_>>()
                        .join("::"),
                )
            }
            _ => {
                self.walk(function, Use::Unknown);
                None
            }
        }
    }

    fn walk_method(&mut self, call: &mut ExprMethodCall, usage: Use) {
        if call.method == "clone" && call.args.is_empty() {
            match (usage, self.row_path(&call.receiver)) {
                (Use::Result(to) | Use::View(to), Some(from)) => {
                    // The receiver is rewritten as any borrow is, but it is passed and not read.
                    let (reads, borrows) = (self.found.usage.reads.len(), self.found.borrows);
                    self.walk(&mut call.receiver, Use::Borrow);
                    self.found.usage.reads.truncate(reads);
                    self.found.borrows = borrows;
                    self.found.passes.push(Pass { to, from, except: None });
                }
                _ => self.walk(&mut call.receiver, Use::Borrow),
            }
            return;
        }
        let (receiver, effect) = methods::describe(&call.method.to_string());
        self.note(effect);
        let usage = match receiver {
            Some(Receiver::Borrowed) => Use::Lend,
            Some(Receiver::Consumed) => Use::Consume,
            None => Use::Unknown,
        };
        self.walk(&mut call.receiver, usage);
        call.args.iter_mut().for_each(|argument| self.walk(argument, Use::Value));
    }

    fn walk_struct(&mut self, literal: &mut ExprStruct, usage: &Use) {
        let conditional = literal.fields.iter().any(|field| !field.attrs.is_empty());
        let result = usage.result().filter(|_| !conditional);
        if result.is_none() {
            self.note(Effect::Anything);
        }
        for field in &mut literal.fields {
            let written = field.expr.clone();
            self.walk(&mut field.expr, Use::field_of(result, member_name(&field.member)));
            if field.expr != written {
                field.colon_token.get_or_insert_default();
            }
        }
        let Some(rest) = &mut literal.rest else { return };
        match (result, self.row_path(rest)) {
            (Some(to), Some(from)) if self.access == Access::AsWritten => {
                let listed =
                    literal.fields.iter().map(|field| member_name(&field.member)).collect();
                self.found.passes.push(Pass { to: to.clone(), from, except: Some(listed) });
                self.found.needs_ownership = true;
            }
            _ => self.walk(rest, Use::Unknown),
        }
    }

    fn walk_block(&mut self, block: &mut Block, result: Use) {
        let depth = self.scope.depth();
        for statement in &block.stmts {
            if let Stmt::Item(item) = statement {
                self.scope.declare_item(item);
            }
        }
        let count = block.stmts.len();
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            let last = if index + 1 == count { result.clone() } else { Use::Value };
            match statement {
                Stmt::Local(local) => self.walk_let(local),
                Stmt::Item(Item::Macro(definition)) => {
                    self.note_hidden(definition.mac.tokens.clone())
                }
                Stmt::Item(_) => self.note(Effect::Anything),
                Stmt::Macro(invocation) if invocation.semi_token.is_none() => {
                    self.walk_macro(&mut invocation.mac, &last)
                }
                Stmt::Macro(invocation) => self.walk_macro(&mut invocation.mac, &Use::Value),
                Stmt::Expr(expr, None) => self.walk(expr, last),
                Stmt::Expr(expr, Some(_)) => self.walk(expr, Use::Value),
            }
        }
        self.scope.leave(depth);
    }

    fn walk_let(&mut self, local: &mut syn::Local) {
        if let Some(init) = &mut local.init {
            // `let x = x;` makes a capture visible to a macro, and so has to work for any type.
            let restates = matches!((&local.pat, self.place(&init.expr)), (Pat::Ident(binding), Some(place))
                if place.members.is_empty() && binding.ident == *place.root && self.scope.find(place.root).is_none());
            self.walk(&mut init.expr, matched_by(&local.pat));
            if restates {
                let value = &init.expr;
                init.expr = parse_quote_spanned!(generated(value.span())=> ::core::clone::Clone::clone(&#value));
            }
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.walk(otherwise, Use::Value));
        }
        self.declare(&mut local.pat);
    }
}

impl Use {
    /// The part of the result that the expression is.
    pub(super) fn result(&self) -> Option<&FieldPath> {
        if let Self::Result(path) | Self::View(path) = self { Some(path) } else { None }
    }

    /// The use of the field `name` of a struct that may be a part of the result. A struct owns its fields.
    pub(super) fn field_of(result: Option<&FieldPath>, name: String) -> Self {
        result.map_or(Self::Value, |path| Self::Result([&path[..], &[name]].concat()))
    }
}

/// The use of a value that is matched against `pattern`.
pub(super) fn matched_by(pattern: &Pat) -> Use {
    if variables(pattern).iter().any(|binding| binding.by_ref.is_some()) {
        Use::Unknown
    } else {
        Use::Value
    }
}

/// The uses of an operator's operands, and what it can do.
fn operands(op: BinOp) -> (Use, Use, Effect) {
    match op {
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
            (Use::Borrow, Use::Borrow, Effect::None)
        }
        BinOp::And(_) | BinOp::Or(_) | BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) => {
            (Use::Value, Use::Value, Effect::None)
        }
        BinOp::Add(_)
        | BinOp::Sub(_)
        | BinOp::Mul(_)
        | BinOp::Div(_)
        | BinOp::Rem(_)
        | BinOp::Shl(_)
        | BinOp::Shr(_) => (Use::Value, Use::Value, Effect::Panic),
        _ => (Use::Unknown, Use::Value, Effect::Panic),
    }
}

/// Carries the walk through the expressions that it treats alike.
impl VisitMut for Walker {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.walk(expr, Use::Value);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.walk_block(block, Use::Value);
    }

    /// An array's length in a type, or a value in an attribute, is not the closure's code.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
