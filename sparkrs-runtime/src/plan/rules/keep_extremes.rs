//! Tells an operator that only the least and greatest values of its fields are read, which a
//! Parquet file's statistics may give.

use crate::plan::Plan;

pub(super) fn apply(plan: &mut Plan) {
    let consumers = plan.consumers();
    for index in (0..plan.nodes.len()).rev() {
        let [(consumer, input)] = consumers[index][..] else { continue };
        let consumer = &plan.nodes[consumer];
        let suffice = consumer.inputs[input].tests.is_empty()
            && consumer.operator.reads_only_extremes(consumer);
        plan.nodes[index].only_extremes = suffice && !plan.nodes[index].is_fixed();
    }
}
