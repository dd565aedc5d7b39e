//! What is known of the methods of std's and our own types, by name.
//!
//! A name proves nothing by itself. The runtime trusts a closure's purity only if its fields and
//! constants have those types, and a field is lent to a method only if its type is one of them.

/// What a call can do besides giving its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    #[default]
    None,
    Panic,
    Anything,
}

/// How a method takes its receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    Borrowed,
    /// By value, or the receiver is `Copy`. The result does not borrow from it.
    Consumed,
}

const BORROWING_TOTAL: &[&str] = &[
    "as_bytes",
    "as_deref",
    "as_ref",
    "as_slice",
    "as_str",
    "bytes",
    "char_indices",
    "chars",
    "cmp",
    "contains",
    "contains_key",
    "ends_with",
    "eq",
    "eq_ignore_ascii_case",
    "find",
    "first",
    "get",
    "is_ascii",
    "is_empty",
    "is_none",
    "is_some",
    "iter",
    "keys",
    "last",
    "len",
    "lines",
    "matches",
    "ne",
    "partial_cmp",
    "replace",
    "replacen",
    "rfind",
    "rsplit",
    "rsplit_once",
    "rsplitn",
    "split",
    "split_ascii_whitespace",
    "split_inclusive",
    "split_once",
    "split_terminator",
    "split_whitespace",
    "splitn",
    "starts_with",
    "strip_prefix",
    "strip_suffix",
    "to_ascii_lowercase",
    "to_ascii_uppercase",
    "to_lowercase",
    "to_owned",
    "to_string",
    "to_uppercase",
    "to_vec",
    "total_cmp",
    "trim",
    "trim_end",
    "trim_end_matches",
    "trim_matches",
    "trim_start",
    "trim_start_matches",
    "values",
];

const BORROWING_PANICKING: &[&str] = &["chunks", "concat", "join", "repeat", "split_at", "windows"];

/// These run code that the result's type chooses.
const BORROWING_OTHER: &[&str] = &["parse"];

const CONSUMING_TOTAL: &[&str] = &[
    "abs_diff",
    "all",
    "and_then",
    "any",
    "ceil",
    "checked_add",
    "checked_div",
    "checked_mul",
    "checked_sub",
    "cloned",
    "copied",
    "date",
    "day",
    "days",
    "exp",
    "filter",
    "floor",
    "hour",
    "is_alphabetic",
    "is_alphanumeric",
    "is_ascii_digit",
    "is_finite",
    "is_infinite",
    "is_nan",
    "is_none_or",
    "is_some_and",
    "is_whitespace",
    "ln",
    "log10",
    "log2",
    "map",
    "map_or",
    "max",
    "micros",
    "min",
    "minute",
    "month",
    "next",
    "nth",
    "or",
    "powf",
    "powi",
    "saturating_add",
    "saturating_mul",
    "saturating_sub",
    "second",
    "signum",
    "sqrt",
    "then",
    "then_some",
    "to_f64",
    "trunc",
    "unwrap_or",
    "unwrap_or_default",
    "unwrap_or_else",
    "weekday",
    "wrapping_add",
    "wrapping_mul",
    "wrapping_sub",
    "year",
];

const CONSUMING_PANICKING: &[&str] = &[
    "abs",
    "add_days",
    "add_months",
    "add_seconds",
    "clamp",
    "count",
    "days_since",
    "div_euclid",
    "div_round",
    "expect",
    "floor_seconds",
    "in_zone",
    "pow",
    "rem_euclid",
    "round",
    "seconds_since",
    "unwrap",
];

const CONSUMING_OTHER: &[&str] =
    &["into", "into_bytes", "into_iter", "ok_or", "ok_or_else", "try_into"];

/// How the method `name` takes its receiver, if that is known, and what it can do.
pub(super) fn describe(name: &str) -> (Option<Receiver>, Effect) {
    let lists = [
        (BORROWING_TOTAL, Receiver::Borrowed, Effect::None),
        (BORROWING_PANICKING, Receiver::Borrowed, Effect::Panic),
        (BORROWING_OTHER, Receiver::Borrowed, Effect::Anything),
        (CONSUMING_TOTAL, Receiver::Consumed, Effect::None),
        (CONSUMING_PANICKING, Receiver::Consumed, Effect::Panic),
        (CONSUMING_OTHER, Receiver::Consumed, Effect::Anything),
    ];
    let found = lists.into_iter().find(|(names, ..)| names.contains(&name));
    found.map_or((None, Effect::Anything), |(_, receiver, effect)| (Some(receiver), effect))
}
