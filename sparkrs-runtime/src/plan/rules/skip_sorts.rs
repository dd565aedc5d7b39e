//! Drops a sort whose order nothing can see, as before `count`.

use crate::plan::Plan;
use crate::schema::Fields;

/// Gives whether it changed the plan, of whose rows the job reads the `result` fields.
pub(super) fn apply(plan: &mut Plan, result: &Fields) -> bool {
    let (consumers, mut changed) = (plan.consumers(), false);
    for index in (0..plan.nodes.len()).rev() {
        let is_unseen = match consumers[index][..] {
            [] => result.is_none(),
            [(consumer, _)] => plan.nodes[consumer].operator.ignores_order(&plan.nodes[consumer]),
            _ => false,
        };
        let planned = &mut plan.nodes[index];
        planned.any_order = is_unseen && !planned.is_fixed();
        if let Some(unordered) = planned.operator.unordered().filter(|_| planned.any_order) {
            (planned.operator, planned.partial, changed) = (unordered, true, true);
        }
    }
    changed
}
