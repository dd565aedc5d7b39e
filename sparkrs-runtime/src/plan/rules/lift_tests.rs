//! Takes the leading pure terms out of each filter, so that they can move and run on columns.

use crate::plan::Plan;

pub(super) fn apply(plan: &mut Plan) {
    for planned in &mut plan.nodes {
        if let Some((tests, remainder)) = planned.operator.lift_tests() {
            planned.inputs[0].tests.extend(tests);
            planned.operator = remainder;
        }
    }
}
