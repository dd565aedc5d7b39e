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

/// Methods that are alike.
pub(super) struct Method {
    pub(super) receiver: Receiver,
    pub(super) effect: Effect,
    /// The kinds of field that have them: **t**ext, **l**ists and sets, **m**aps, **o**ptions,
    /// **n**umbers, **d**ates and times, and **s**tructs. On any other, it is a user's own method.
    pub(super) classes: &'static str,
    names: &'static str,
}

const METHODS: &[Method] = {
    use Effect::{Anything, None, Panic};
    use Receiver::{Borrowed, Consumed};
    const fn of(
        receiver: Receiver,
        effect: Effect,
        classes: &'static str,
        names: &'static str,
    ) -> Method {
        Method { receiver, effect, classes, names }
    }
    &[
        of(Borrowed, None, "tlmonds", "cmp eq ne partial_cmp to_owned to_string"),
        of(
            Borrowed,
            None,
            "t",
            "as_bytes as_str bytes char_indices chars find lines matches replace replacen rfind \
             rsplit_once split_ascii_whitespace split_once split_terminator split_whitespace \
             to_lowercase to_uppercase trim trim_end trim_end_matches trim_matches trim_start \
             trim_start_matches",
        ),
        of(
            Borrowed,
            None,
            "tl",
            "contains ends_with eq_ignore_ascii_case is_ascii rsplit rsplitn split split_inclusive \
             splitn starts_with strip_prefix strip_suffix to_ascii_lowercase to_ascii_uppercase",
        ),
        of(Borrowed, None, "tlm", "get is_empty len"),
        of(Borrowed, None, "tlo", "as_ref"),
        of(Borrowed, None, "l", "first last to_vec"),
        of(Borrowed, None, "lo", "as_slice"),
        of(Borrowed, None, "lmo", "iter"),
        of(Borrowed, None, "m", "contains_key keys values"),
        of(Borrowed, None, "o", "as_deref is_none is_some"),
        of(Borrowed, None, "n", "total_cmp"),
        of(Borrowed, Panic, "l", "chunks concat join windows"),
        of(Borrowed, Panic, "tl", "repeat split_at"),
        // These run code that the result's type chooses.
        of(Borrowed, Anything, "t", "parse"),
        of(Consumed, Anything, "tlmonds", "into into_bytes into_iter ok_or ok_or_else try_into"),
        of(Consumed, None, "tlmonds", "max min"),
        of(
            Consumed,
            None,
            "n",
            "abs_diff ceil checked_add checked_div checked_mul checked_sub exp floor is_ascii_digit \
             is_finite is_infinite is_nan ln log10 log2 powf powi saturating_add saturating_mul \
             saturating_sub signum sqrt then then_some to_f64 trunc wrapping_add wrapping_mul \
             wrapping_sub",
        ),
        of(
            Consumed,
            None,
            "o",
            "and_then cloned copied filter is_none_or is_some_and map map_or map_or_else or unwrap_or \
             unwrap_or_default unwrap_or_else",
        ),
        of(Consumed, None, "d", "date day days hour micros minute month second weekday year"),
        // Only iterators and characters have these.
        of(Consumed, None, "", "all any is_alphabetic is_alphanumeric is_whitespace next nth"),
        of(Consumed, Panic, "", "count"),
        of(Consumed, Panic, "n", "abs div_euclid div_round pow rem_euclid round"),
        of(Consumed, Panic, "tnd", "clamp"),
        of(Consumed, Panic, "o", "expect unwrap"),
        of(
            Consumed,
            Panic,
            "d",
            "add_days add_months add_seconds days_since floor_seconds in_zone seconds_since",
        ),
    ]
};

/// The methods by which std's collections are changed.
const CHANGING: &str = "append clear dedup drain entry extend extend_from_slice get_mut get_or_insert \
    get_or_insert_with insert iter_mut pop pop_back pop_front push push_back push_front push_str \
    remove retain reverse sort sort_by sort_by_key sort_unstable swap truncate values_mut";

/// What is known of the method `name`.
pub(super) fn describe(name: &str) -> Option<&'static Method> {
    METHODS.iter().find(|method| method.names.split(' ').any(|known| known == name))
}

/// Whether the method `name` changes a collection of std's.
pub(super) fn changes(name: &str) -> bool {
    CHANGING.split(' ').any(|known| known == name)
}
