//! The operators that `pipeline!` knows by name.

use syn::ExprMethodCall;

use super::operators::Argument::{self, Binary, Count, Index, Key, State};
use super::operators::{Receiver, TypeOf, hidden, with_dataset};
use super::{Chain, aggregate, fuse, join, partitions, window};
use crate::errors::Errors;

pub(super) struct Operator {
    name: &'static str,
    /// Applies the call to the chain. Mistakes in chains that are its arguments go to the `Errors`.
    pub(super) rewrite: fn(&mut Chain, &ExprMethodCall, &mut Errors) -> syn::Result<()>,
}

/// An operator that is rewritten into its hidden twin, `__name(site, arguments…)`.
macro_rules! twin {
    ($name:literal on $receiver:ident: $($argument:expr),*) => {
        Operator {
            name: $name,
            rewrite: |chain, call, errors| {
                const ARGUMENTS: &[Argument] = &[$($argument),*];
                hidden(chain, call, Receiver::$receiver, ARGUMENTS, errors)
            },
        }
    };
}

const OPERATORS: &[Operator] = &[
    // Row operators, which are fused.
    Operator { name: "filter", rewrite: fuse::filter },
    Operator { name: "map", rewrite: fuse::map },
    Operator { name: "map_values", rewrite: fuse::map_values },
    Operator { name: "filter_map", rewrite: fuse::filter_map },
    Operator { name: "flat_map", rewrite: fuse::flat_map },
    Operator { name: "try_map", rewrite: fuse::try_map },
    Operator { name: "foreach", rewrite: fuse::foreach },
    // Closures over a partition.
    Operator { name: "map_partitions", rewrite: partitions::map },
    Operator { name: "map_partitions_with_index", rewrite: partitions::map_with_index },
    Operator { name: "try_map_partitions", rewrite: partitions::try_map },
    Operator { name: "foreach_partition", rewrite: partitions::foreach },
    Operator { name: "try_foreach_partition", rewrite: partitions::try_foreach },
    twin!("key_by" on Dataset: Key(TypeOf::Row)),
    twin!("reduce" on Dataset: Binary(TypeOf::Row, TypeOf::Row)),
    twin!("fold" on Dataset: State, Binary(TypeOf::Argument(0), TypeOf::Row), Binary(TypeOf::Argument(0), TypeOf::Argument(0))),
    // Grouping.
    twin!("group_by" on Dataset: Key(TypeOf::Row)),
    Operator { name: "agg", rewrite: aggregate::agg },
    twin!("distinct_by" on Dataset: Key(TypeOf::Row)),
    twin!("reduce_by_key" on Pairs: Binary(TypeOf::PairValue, TypeOf::PairValue)),
    twin!("aggregate_by_key" on Pairs: State, Binary(TypeOf::Argument(0), TypeOf::PairValue), Binary(TypeOf::Argument(0), TypeOf::Argument(0))),
    // Order and placement.
    twin!("sort_by" on Dataset: Key(TypeOf::Row)),
    twin!("sort_within_partitions" on Dataset: Key(TypeOf::Row)),
    twin!("repartition_by" on Dataset: Count, Key(TypeOf::Row)),
    twin!("partition_with" on Dataset: Count, Index),
    twin!("order_by" on Unordered: Key(TypeOf::Row)),
    Operator { name: "window", rewrite: window::window },
    Operator { name: "flat_map_groups", rewrite: window::flat_map_groups },
    // Joins.
    Operator { name: "join", rewrite: join::keyed },
    Operator { name: "left_join", rewrite: join::keyed },
    Operator { name: "right_join", rewrite: join::keyed },
    Operator { name: "full_join", rewrite: join::keyed },
    Operator { name: "semi_join", rewrite: join::keyed },
    Operator { name: "anti_join", rewrite: join::keyed },
    Operator { name: "and_join", rewrite: join::keyed },
    Operator { name: "and_left_join", rewrite: join::keyed },
    Operator { name: "cross_join", rewrite: join::cross },
    Operator { name: "on", rewrite: join::on },
    // Operators whose only code is in the chain that is their argument.
    Operator { name: "union", rewrite: with_dataset },
    Operator { name: "intersect", rewrite: with_dataset },
    Operator { name: "except", rewrite: with_dataset },
    Operator { name: "cogroup", rewrite: with_dataset },
    Operator { name: "join_by_key", rewrite: with_dataset },
];

pub(super) fn find(name: &str) -> Option<&'static Operator> {
    OPERATORS.iter().find(|operator| operator.name == name)
}

/// Whether the method `name`, called after the method `previous`, ends the chain of datasets.
pub(super) fn is_action(name: &str, previous: &str) -> bool {
    match name {
        "count" | "sum" | "min" | "max" => previous != "group_by",
        "broadcast"
        | "collect"
        | "collect_arrow"
        | "count_by_value"
        | "describe"
        | "first"
        | "fold"
        | "foreach"
        | "foreach_partition"
        | "is_empty"
        | "iter"
        | "reduce"
        | "save_as_text_file"
        | "show"
        | "show_string"
        | "show_with"
        | "single"
        | "take"
        | "try_foreach_partition"
        | "write" => true,
        "explain_string" | "num_partitions" | "schema" | "storage_level" | "to_debug_string" => {
            true
        }
        _ => false,
    }
}

/// Whether the method `name` shows that `previous` was called on groups and gave a dataset, and
/// was not the action of that name, whose `Result` has no such method.
pub(super) fn continues_groups(name: &str, previous: &str) -> bool {
    matches!(previous, "count" | "sum" | "min" | "max") && name != "map" && find(name).is_some()
}
