//! What the macro saw in a closure, by name. [`resolve`](super::resolve) gives it its meaning.

/// The way to a field by its Rust names: `["address", "city"]`, or `[]` for the row itself.
///
/// The step `?` enters a `Some`; as the last, it asks only whether there is one. A last step such as
/// `.tl` says that a method is called on the field, which is std's or ours only for those classes
/// of type (see `resolve::class`). For a `get` of a literal it goes on, as in `.tlm f64 =amount` or
/// `.tlm _ 3`; for a method that sees only a list's length as in `.tlm len`; and for one that gives an end
/// of a list as in `.l first` or `.l len last`. The step `[]` enters the items that a list gives. A
/// path that starts with `<sql>` is a column string's: it enters any
/// `Some` on its way, and only our operators are applied to it.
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
    /// If it is a `flat_map`'s that only copies, for each item of one list: what it copies.
    pub unnests: &'static [Pass],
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
    /// If it only compares its one field with constants: the cases in which it holds.
    pub cases: &'static [Case],
    /// It compares by a method `contains`, and [can be asked](super::Output::is_asked) whose that is.
    pub calls_contains: bool,
    /// If it only compares fields with each other: which, and how.
    pub pairs: &'static [(Names, Op, Names)],
    /// It compares by SQL's rules.
    pub sql: bool,
}

/// Comparisons of a field with constants that all hold.
#[derive(Debug)]
pub struct Case {
    /// What of the field they compare.
    pub unit: Unit,
    /// How, and with the constants at which positions.
    pub bounds: &'static [(Op, usize)],
}

/// What a term compares of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// `field`
    Value,
    /// `field.date()`
    DayOfTime,
    /// `field.date().year()`
    YearOfTime,
    /// `field.year()`
    YearOfDate,
}

/// A comparison with the field on its left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs, reason = "they are the operators of `PartialOrd`")]
pub enum Op {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    /// The comparison with its operands swapped.
    pub(crate) fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }
}

impl Summary {
    /// A closure of which nothing is known.
    pub const OPAQUE: Self =
        Self { reads: &[&[]], passes: &[], pure: false, terms: &[], unnests: &[] };

    /// A closure that does nothing but pass fields on.
    pub(super) const fn copying(passes: &'static [Pass]) -> Self {
        Self { reads: &[], passes, pure: true, ..Self::OPAQUE }
    }
}
