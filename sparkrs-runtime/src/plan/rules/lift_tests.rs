//! Takes the leading pure terms out of each filter and each join's condition,
//! so that they can move and run on columns.

use crate::plan::Plan;

pub(super) fn apply(plan: &mut Plan) {
    for planned in &mut plan.nodes {
        for (input, test) in planned.operator.implied_tests() {
            planned.inputs[input].tests.push(test);
        }
        if let Some((tests, remainder)) = planned.operator.lift_tests() {
            planned.inputs[0].tests.extend(tests);
            planned.operator = remainder;
        }
    }
}
