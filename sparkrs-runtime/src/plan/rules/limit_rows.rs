//! Tells an operator that only its first rows are read, which makes a sort a top-k.

use crate::plan::Plan;

pub(super) fn apply(plan: &mut Plan) {
    let consumers = plan.consumers();
    for index in (0..plan.nodes.len()).rev() {
        let [(consumer, input)] = consumers[index][..] else { continue };
        let consumer = &plan.nodes[consumer];
        let rows =
            consumer.operator.reads_first().filter(|_| consumer.inputs[input].tests.is_empty());
        let planned = &mut plan.nodes[index];
        if let Some(limited) =
            rows.filter(|_| planned.cache.is_none()).and_then(|rows| planned.operator.limited(rows))
        {
            planned.operator = limited;
            planned.partial = true;
        }
    }
}
