//! What a closure's summary means once its types are known.
//!
//! The macro sees only names. A name that is not one of the derived fields may be anything (a
//! skipped field, a field of a `Deref` target), so the value that it is taken from is read whole.

use super::by_entry::is_flat;
use super::getters::Getter;
use super::list_ends::End;
use super::summary::Names;
use super::unnesting::Unnesting;
use super::{Constant, Pass, Summary};
use crate::schema::{ArrayKind, DataType, Field, Fields, Path};

const SOME: &str = "?";
const ITEM: &str = "[]";
const SQL: &str = "<sql>";

/// Follows `names` as far as they are known fields, and gives the steps that are left.
fn locate<'a>(mut names: &'a [&'a str], row: &Field) -> (Path, &'a [&'a str]) {
    let mut path = Path::new();
    let mut field = row;
    let sql = names.first() == Some(&SQL);
    names = &names[usize::from(sql)..];
    while let ([SOME, name, rest @ ..], true) | ([name, rest @ ..], false) =
        (names, field.nullable && !sql)
    {
        let Some(index) = open_fields(field).iter().position(|child| child.options.member == *name)
        else {
            break;
        };
        path.push(index);
        (field, names) = (&field.children()[index], rest);
    }
    (path, names)
}

/// The column that `names` get from a `Row` in `row`, if they end in such a call.
pub(super) fn gotten<'a>(names: &'a [&'a str], row: &Field) -> Option<(Path, Getter<'a>)> {
    let (mut path, left) = locate(names, row);
    let own = row.at(&path);
    let (([SOME, step], true) | ([step], false)) = (left, own.nullable) else { return None };
    let getter = Getter::of(step)?;
    path.push(getter.position(own)?);
    Some((path, getter))
}

/// The fields of a struct that can be told apart by the names in a closure.
fn open_fields(field: &Field) -> &[Field] {
    match &field.data_type {
        DataType::Struct(structure) if !structure.opaque && !field.options.is_row => {
            &structure.fields
        }
        _ => &[],
    }
}

/// Whether the steps `left` at `field` look at nothing but the nulls of an optional struct.
fn only_nulls(left: &[&str], field: &Field) -> bool {
    left == [SOME] && field.nullable && !open_fields(field).is_empty()
}

/// The letter by which the macro says that a type has a method.
fn class(data_type: &DataType) -> char {
    match data_type {
        DataType::String => 't',
        DataType::Array(..) | DataType::Binary => 'l',
        DataType::Map(..) => 'm',
        DataType::Date | DataType::Timestamp => 'd',
        DataType::Struct(_) | DataType::Enum(_) | DataType::Serde | DataType::Dynamic => 's',
        _ => 'n',
    }
}

fn is_builtin(field: &Field) -> bool {
    !field.options.foreign
        && match &field.data_type {
            DataType::Array(item, _) => is_builtin(item),
            DataType::Map(key, value) => is_builtin(key) && is_builtin(value),
            DataType::Dynamic => false,
            _ => field.children().iter().all(is_builtin),
        }
}

/// Whether `names` lead to a value whose operators, and whose method if one is called, we know.
fn is_known(names: &[&str], row: &Field) -> bool {
    if let Some((column, getter)) = gotten(names, row) {
        return getter.is_known(&row.at(&column).data_type);
    }
    let (path, left) = locate(names, row);
    let field = row.at(&path);
    let (optional, called) = match left {
        [SOME, called @ ..] if field.nullable => (false, called),
        called => (field.nullable, called),
    };
    match (called, items_of_vec(field).filter(|_| !optional)) {
        ([ITEM, rest @ ..], Some(item)) => return is_known(rest, item),
        ([step], Some(_)) if only_counts(step) => return true,
        // As on any value of an unknown type, only the methods of times are in doubt.
        ([ITEM, rest @ ..], None) => return is_builtin(field) && !rest.contains(&".d"),
        _ => {}
    }
    let has_method = |step: &str| {
        let classes = step.split_once(' ').map_or(step, |(classes, _)| classes);
        classes.starts_with('.')
            && classes.contains(if optional { 'o' } else { class(&field.data_type) })
    };
    names.first() == Some(&SQL) && left.is_empty()
        || only_nulls(left, field)
        || is_builtin(field) && called.iter().copied().all(has_method)
}

/// The column that a test of `names` is given, if the test is known to have no effects. An optional
/// struct is given whole, with its nulls.
pub(super) fn tested_column(names: &[&str], row: &Field) -> Option<Path> {
    let column = gotten(names, row).map(|(column, _)| column);
    let mut path = column.clone().unwrap_or_else(|| locate(names, row).0);
    let outermost = (0..path.len()).find(|&depth| row.at(&path[..depth]).nullable);
    if column.is_some() && outermost.is_some() {
        return None;
    }
    path.truncate(outermost.unwrap_or(path.len()));
    // A test would read all fields of a list's items.
    let is_leaf =
        row.at(&path).children().is_empty() && *read_fields(&[names], row).at(&path) == Fields::All;
    (is_known(names, row) && (is_leaf || is_builtin(row.at(&path)))).then_some(path)
}

/// Whether a column of one type can stand as one of the other.
fn stored_alike(left: &Field, right: &Field) -> bool {
    left.nullable == right.nullable
        && match (&left.data_type, &right.data_type) {
            (DataType::Struct(left), DataType::Struct(right)) => {
                left.fields.len() == right.fields.len()
                    && left.fields.iter().zip(&right.fields).all(|(a, b)| stored_alike(a, b))
            }
            (DataType::Array(left, _), DataType::Array(right, _)) => stored_alike(left, right),
            (DataType::Map(a, b), DataType::Map(c, d)) => stored_alike(a, c) && stored_alike(b, d),
            (left, right) => left == right,
        }
}

/// The parts that are decoded whenever a value of this type is, because they have no blank value
/// or because code that no closure shows may look at them.
pub(super) fn always_read(field: &Field) -> Fields {
    match &field.data_type {
        _ if field.options.dropped => Fields::All,
        DataType::Serde => Fields::All,
        DataType::Struct(structure) if structure.opaque => Fields::All,
        // A fixed array of such parts has no blank value either.
        DataType::Array(item, _) if !always_read(item).is_none() => Fields::All,
        DataType::Map(key, value)
            if [key, value].iter().any(|part| !always_read(part).is_none()) =>
        {
            Fields::All
        }
        _ => {
            let children: Vec<_> = field.children().iter().map(always_read).collect();
            if children.iter().all(Fields::is_none) { Fields::None } else { Fields::Some(children) }
        }
    }
}

/// The fields that `reads` name.
pub(super) fn read_fields(reads: &[&[&str]], row: &Field) -> Fields {
    reads.iter().fold(Fields::None, |all, names| {
        let (path, left) =
            gotten(names, row).map_or_else(|| locate(names, row), |(column, _)| (column, &[]));
        all.union(&Fields::under(&path, read_part(left, row.at(&path))))
    })
}

/// What the steps that are `left` at `field` read of it.
fn read_part(left: &[&str], field: &Field) -> Fields {
    match (inside(left, field), items_of_vec(field)) {
        (Some([step]), Some(_)) if only_counts(step) => Fields::Some(Vec::new()),
        (Some([ITEM, rest @ ..]), Some(item)) => Fields::Some(vec![read_fields(&[rest], item)]),
        _ if only_nulls(left, field) => Fields::Some(Vec::new()),
        _ => Fields::All,
    }
}

/// The steps that are `left` at `field`, after the one into its `Some` if it is optional.
fn inside<'a>(left: &'a [&'a str], field: &Field) -> Option<&'a [&'a str]> {
    if field.nullable { left.strip_prefix(&[SOME]) } else { Some(left) }
}

/// Whether `step` is a method that itself sees no more of a list than its length.
fn only_counts(step: &str) -> bool {
    step.starts_with('.') && step.split(' ').nth(1) == Some("len")
}

/// The type of the items, if `field` is a `Vec` or an optional one.
fn items_of_vec(field: &Field) -> Option<&Field> {
    let DataType::Array(item, ArrayKind::List) = &field.data_type else { return None };
    (!field.options.foreign).then_some(item)
}

/// A summary in terms of the types that its closure turned out to have.
#[derive(Clone, Debug)]
pub(super) struct Resolved {
    pub(super) reads: Fields,
    /// Each is (path in the result, path in the row).
    pub(super) passes: Vec<(Path, Path)>,
    /// The same for fields of an optional struct, which are null in the result where that is.
    pub(super) optional_passes: Vec<(Path, Path)>,
    /// The lists of which it looks at only one item, and which it does not pass on.
    pub(super) ends: Vec<(Path, End)>,
    pub(super) pure: bool,
}

impl Summary {
    /// Its results as columns, if it only copies parts of a `Vec`'s items and of the row that are stored alike.
    pub(super) fn unnesting(&self, row: &Field, result: &Field) -> Option<Unnesting> {
        let split = |from: Names| {
            from.iter().position(|step| *step == ITEM).map(|at| (&from[..at], &from[at + 1..]))
        };
        let (names, _) = self.unnests.iter().find_map(|pass| split(pass.from))?;
        let (list, []) = locate(names, row) else { return None };
        let item = items_of_vec(row.at(&list)).filter(|_| !row.at(&list).nullable)?;
        let (mut of_item, mut of_row) = (Vec::new(), Vec::new());
        for pass in self.unnests {
            match split(pass.from) {
                Some((_, from)) => of_item.extend(Pass { from, ..*pass }.resolve(item, result)?),
                None => of_row.extend(pass.resolve(row, result)?),
            }
        }
        let copied = of_item.iter().chain(&of_row);
        let others = copied.fold(Fields::All, |rest, (to, _)| rest.without(to, result));
        let is_plain = always_read(row).is_none() && always_read(result).is_none();
        let repeats_cheaply = of_row.iter().all(|(_, from)| is_flat(row.at(from)));
        (is_plain && repeats_cheaply && others.is_none()).then_some(Unnesting {
            list,
            of_item,
            of_row,
        })
    }

    /// The lists that it uses only by `first`, or only by `last`.
    fn ends(&self, row: &Field) -> Vec<(Path, End)> {
        let at_list = |names| {
            let (path, left) = locate(names, row);
            let step = items_of_vec(row.at(&path)).and(inside(left, row.at(&path)))?.first()?;
            Some((path, *step))
        };
        let sole = |&names| {
            let (list, step) = at_list(names)?;
            let end = End::of(step)?;
            let is_apart = |names| read_fields(&[names], row).at(&list).is_none();
            // Whatever gives items is a step of its own.
            let is_alike = |names| {
                at_list(names).is_some_and(|(path, step)| {
                    path == list && (step == ITEM || End::of(step) == Some(end))
                })
            };
            let is_sole = self.reads.iter().all(|names| is_alike(names) || is_apart(names))
                && self.passes.iter().all(|pass| is_apart(pass.from))
                && always_read(row).at(&list).is_none();
            is_sole.then_some((list, end))
        };
        self.reads.iter().filter_map(sole).collect()
    }

    pub(super) fn resolve(&self, constants: &[Constant], row: &Field, result: &Field) -> Resolved {
        let hidden = always_read(row);
        let mut pure = self.pure
            && hidden.is_none()
            && always_read(result).is_none()
            && !constants.contains(&Constant::Foreign)
            && self.reads.iter().all(|names| is_known(names, row));
        let mut reads = read_fields(self.reads, row).union(&hidden);
        let (mut passes, mut optional_passes) = (Vec::new(), Vec::new());
        for pass in self.passes {
            if pass.from.contains(&SOME) {
                let resolved = pass.resolve_optional(row, result);
                if resolved.is_none() {
                    reads = reads.union(&read_fields(&[pass.from], row));
                    pure &= is_known(pass.from, row);
                }
                optional_passes.extend(resolved);
                continue;
            }
            match pass.resolve(row, result) {
                Some(resolved) => passes.extend(resolved),
                None => {
                    reads = reads.union(&read_fields(&[pass.from], row));
                    pure = false;
                }
            }
        }
        Resolved { reads, passes, optional_passes, ends: self.ends(row), pure }
    }
}

impl Pass {
    fn resolve_optional(&self, row: &Field, result: &Field) -> Option<(Path, Path)> {
        let ((to, []), (from, [])) = (locate(self.to, result), locate(self.from, row)) else {
            return None;
        };
        // A `clone` of a user's type may be anything. A tuple of which nothing is read would look null.
        let (own, source) = (result.at(&to), row.at(&from));
        let is_plain = is_builtin(source) && !matches!(source.data_type, DataType::Struct(_));
        (is_plain && stored_alike(own, &source.clone().nullable())).then_some((to, from))
    }

    fn resolve(&self, row: &Field, result: &Field) -> Option<Vec<(Path, Path)>> {
        // `desc(x)` and its like are named as steps, but are stored as `x` is.
        let wrapped = self.to.iter().rev().take_while(|name| name.is_empty()).count();
        let ((to, []), (from, [])) =
            (locate(&self.to[..self.to.len() - wrapped], result), locate(self.from, row))
        else {
            return None;
        };
        // A field with `#[encoder(serde)]` has the same Rust type as one without, but not its column.
        if !stored_alike(result.at(&to), row.at(&from)) {
            return None;
        }
        let options = &result.at(&to).options;
        if wrapped > 0 && !options.descending && options.nulls_last.is_none() {
            return None;
        }
        let Some(listed) = self.except else { return Some(vec![(to, from)]) };
        let fields = open_fields(result.at(&to));
        let rest =
            (0..fields.len()).filter(|&index| !listed.contains(&&*fields[index].options.member));
        let extended = |path: &Path, index| [path.as_slice(), &[index]].concat();
        let passes = rest.map(|index| (extended(&to, index), extended(&from, index)));
        (!fields.is_empty()).then(|| passes.collect())
    }
}
