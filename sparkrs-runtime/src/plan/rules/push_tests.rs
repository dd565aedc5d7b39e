//! Moves each test as far towards its scan as the operators on the way allow.

use crate::plan::{Plan, Route};

pub(super) fn apply(plan: &mut Plan) {
    let consumers = plan.consumers();
    for index in (0..plan.nodes.len()).rev() {
        // Another consumer wants the rows that a test would drop, and so may a later job.
        let ([(consumer, input)], false) = (&consumers[index][..], plan.nodes[index].is_fixed())
        else {
            continue;
        };
        let arriving = std::mem::take(&mut plan.nodes[*consumer].inputs[*input].tests);
        let planned = &mut plan.nodes[index];
        let mut staying = Vec::new();
        for test in arriving {
            match planned.operator.route(&test) {
                Route::Stay => {
                    staying.push(test);
                    continue;
                }
                Route::Absorb => planned.tests.push(test),
                Route::Inputs(moved) => {
                    moved
                        .into_iter()
                        .for_each(|(input, test)| planned.inputs[input].tests.push(test));
                }
            }
            planned.partial = true;
        }
        plan.nodes[*consumer].inputs[*input].tests = staying;
    }
}
