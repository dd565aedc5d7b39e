//! While a job runs, moves tests for the keys of a join's measured input into its other input.
//!
//! They follow the routes of any other test, so they pass no closure that has effects.

use crate::plan::{Plan, Route};
use crate::predicate::Test;

/// The most operators that a test passes, so that a loop of joins costs linear time to plan.
const MAX_DEPTH: usize = 32;

/// Moves `tests` from input `input` of the operator `join` towards the scans. `exclusive` says of
/// each operator whether only one other reads it.
pub(in crate::plan) fn apply(
    plan: &mut Plan,
    (join, input): (usize, usize),
    tests: Vec<Test>,
    exclusive: &[bool],
) {
    let mut changed = vec![join];
    let mut moving: Vec<_> = tests.into_iter().map(|test| (join, input, test, 0)).collect();
    while let Some((consumer, input, test, depth)) = moving.pop() {
        let index = plan.nodes[consumer].inputs[input].from;
        let planned = &mut plan.nodes[index];
        let open = exclusive[index] && !planned.is_fixed() && depth < MAX_DEPTH;
        match if open { planned.operator.route(&test) } else { Route::Stay } {
            Route::Stay => {
                // Right before the join, the test would only repeat the join's own search.
                if depth > 0 {
                    plan.nodes[consumer].inputs[input].tests.push(test);
                }
                continue;
            }
            Route::Absorb => planned.tests.push(test),
            Route::Inputs(moved) => {
                moving
                    .extend(moved.into_iter().map(|(input, test)| (index, input, test, depth + 1)));
            }
        }
        planned.partial = true;
        changed.push(index);
    }
    changed.sort_unstable();
    changed.into_iter().for_each(|index| plan.estimate(index));
}
