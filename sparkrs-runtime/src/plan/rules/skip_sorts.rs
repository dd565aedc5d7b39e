//! Drops a sort whose order nothing can see, as before `count`.

use crate::plan::{Plan, Planned};
use crate::schema::Fields;

/// Gives whether it changed the plan, of whose rows the job reads the `result` fields.
pub(super) fn apply(plan: &mut Plan, result: &Fields) -> bool {
    // A later job reuses a sort's rows, so without it that job would repeat any effects before it.
    let mut is_repeatable = Vec::<bool>::new();
    for planned in &plan.nodes {
        let inputs_are = planned.inputs.iter().all(|edge| is_repeatable[edge.from]);
        let is_source = planned.is_fixed() || planned.inputs.is_empty();
        is_repeatable.push(is_source || inputs_are && only_passes_order_on(planned));
    }
    let (consumers, mut changed) = (plan.consumers(), false);
    let mut is_unseen = vec![false; plan.nodes.len()];
    for index in (0..plan.nodes.len()).rev() {
        let ignores = |&(at, _): &(usize, usize)| {
            let consumer = &plan.nodes[at];
            consumer.operator.ignores_order(consumer)
                || is_unseen[at] && only_passes_order_on(consumer)
        };
        let by_all = match &consumers[index][..] {
            [] => result.is_none(),
            [only] => ignores(only),
            _ => false,
        };
        let planned = &mut plan.nodes[index];
        is_unseen[index] = by_all && !planned.is_fixed();
        if is_unseen[index]
            && is_repeatable[index]
            && let Some(unordered) = planned.operator.unordered()
        {
            (planned.operator, planned.partial, changed) = (unordered, true, true);
        }
    }
    changed
}

/// Whether it has no effects, and gives the same rows in some order whatever the order of its input.
fn only_passes_order_on(planned: &Planned) -> bool {
    planned.operator.is_pure_by_row() || planned.operator.unordered().is_some()
}
