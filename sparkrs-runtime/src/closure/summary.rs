//! What the macro saw in a closure, and what that means once the types are known.
//!
//! The macro sees only names. A name that is not one of the derived fields may be anything (a
//! skipped field, a field of a `Deref` target), so the value that it is taken from is read whole.

use super::Constant;
use crate::schema::{DataType, Field, Fields, Path};

/// The way to a field by its Rust names: `["address", "city"]`, or `[]` for the row itself.
pub type Names = &'static [&'static str];

/// A closure's use of its row.
#[derive(Debug)]
pub struct Summary {
    /// The fields whose values it looks at.
    pub reads: &'static [Names],
    /// The fields that it only moves into its result.
    pub passes: &'static [Pass],
    /// It has no effects if its fields and constants are of types that we know.
    pub pure: bool,
    /// The operands of its outermost `&&`, if it can run them one by one.
    pub terms: &'static [Term],
}

/// A field of the result that is a field of the row, untouched.
#[derive(Debug)]
pub struct Pass {
    /// Where it is in the result.
    pub to: Names,
    /// Where it is in the row.
    pub from: Names,
    /// For `Struct { listed, ..from }`: the fields that are listed, and so are not passed.
    pub except: Option<Names>,
}

/// One operand of `&&`.
#[derive(Debug)]
pub struct Term {
    /// Its source text.
    pub text: &'static str,
    /// The fields that it looks at.
    pub reads: &'static [Names],
    /// It has no effects and cannot panic if its fields and constants are of types that we know.
    pub total: bool,
    /// The positions of the constants that it uses.
    pub constants: &'static [usize],
    /// If it only compares its one field with constants: how, and with which.
    pub bounds: &'static [(Op, usize)],
}

/// A comparison with the field on its left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the operators of `PartialOrd`")]
pub enum Op {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Summary {
    /// A closure of which nothing is known.
    pub const OPAQUE: Self = Self { reads: &[&[]], passes: &[], pure: false, terms: &[] };

    /// A closure that does nothing but pass fields on.
    pub(super) const fn copying(passes: &'static [Pass]) -> Self {
        Self { reads: &[], passes, pure: true, terms: &[] }
    }
}

/// Follows `names` as far as they are known fields, and says whether all were.
pub(super) fn locate(names: &[&str], row: &Field) -> (Path, bool) {
    let mut path = Path::new();
    let mut field = row;
    for name in names {
        let Some(index) = open_fields(field).iter().position(|child| child.options.member == *name)
        else {
            return (path, false);
        };
        path.push(index);
        field = &field.children()[index];
    }
    (path, true)
}

/// The fields of a struct that can be told apart by the names in a closure.
fn open_fields(field: &Field) -> &[Field] {
    match &field.data_type {
        DataType::Struct(structure) if !structure.opaque && !field.nullable => &structure.fields,
        _ => &[],
    }
}

/// The path of `names`, if it leads to a field whose operators and methods we know.
pub(super) fn locate_builtin(names: &[&str], row: &Field) -> Option<Path> {
    fn builtin(field: &Field) -> bool {
        !field.options.foreign
            && match &field.data_type {
                DataType::Array(item, _) => builtin(item),
                DataType::Map(key, value) => builtin(key) && builtin(value),
                DataType::Dynamic => false,
                _ => field.children().iter().all(builtin),
            }
    }
    let (path, found) = locate(names, row);
    (found && builtin(row.at(&path))).then_some(path)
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
        _ => {
            let children: Vec<_> = field.children().iter().map(always_read).collect();
            if children.iter().all(Fields::is_none) { Fields::None } else { Fields::Some(children) }
        }
    }
}

/// The fields that `reads` name.
pub(super) fn read_fields(reads: &[Names], row: &Field) -> Fields {
    Fields::of(&reads.iter().map(|names| locate(names, row).0).collect::<Vec<_>>())
}

/// A summary in terms of the types that its closure turned out to have.
#[derive(Clone, Debug)]
pub(super) struct Resolved {
    pub(super) reads: Fields,
    /// Each is (path in the result, path in the row).
    pub(super) passes: Vec<(Path, Path)>,
    pub(super) pure: bool,
}

impl Summary {
    pub(super) fn resolve(&self, constants: &[Constant], row: &Field, result: &Field) -> Resolved {
        let hidden = always_read(row);
        let mut pure = self.pure
            && hidden.is_none()
            && always_read(result).is_none()
            && !constants.contains(&Constant::Foreign)
            && self.reads.iter().all(|names| locate_builtin(names, row).is_some());
        let mut reads = read_fields(self.reads, row).union(&hidden);
        let mut passes = Vec::new();
        for pass in self.passes {
            match pass.resolve(row, result) {
                Some(resolved) => passes.extend(resolved),
                None => {
                    reads = reads.union(&read_fields(&[pass.from], row));
                    pure = false;
                }
            }
        }
        Resolved { reads, passes, pure }
    }
}

impl Pass {
    fn resolve(&self, row: &Field, result: &Field) -> Option<Vec<(Path, Path)>> {
        // `desc(x)` and its like are named as steps, but are stored as `x` is.
        let wrapped = self.to.iter().rev().take_while(|name| name.is_empty()).count();
        let ((to, true), (from, true)) =
            (locate(&self.to[..self.to.len() - wrapped], result), locate(self.from, row))
        else {
            return None;
        };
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
