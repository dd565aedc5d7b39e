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
    // Each with the operators that it has passed.
    let mut moving = Vec::from_iter(tests.into_iter().map(|test| (join, input, test, Vec::new())));
    while let Some((consumer, input, test, mut passed)) = moving.pop() {
        let index = plan.nodes[consumer].inputs[input].from;
        let planned = &mut plan.nodes[index];
        let open = exclusive[index] && !planned.is_fixed() && passed.len() < MAX_DEPTH;
        match if open { planned.operator.route(&test) } else { Route::Stay } {
            // Right before the join, the test would only repeat the join's own search.
            Route::Stay if passed.is_empty() || test.only_to_skip => continue,
            Route::Stay => plan.nodes[consumer].inputs[input].tests.push(test),
            Route::Absorb if test.only_to_skip && !planned.operator.skips_for(&test) => continue,
            Route::Absorb => {
                planned.tests.push(test);
                passed.push(index);
            }
            Route::Inputs(moved) => {
                passed.push(index);
                let onward = |(input, test)| (index, input, test, passed.clone());
                moving.extend(moved.into_iter().map(onward));
                continue;
            }
        }
        passed.iter().for_each(|&index| plan.nodes[index].partial = true);
        changed.extend(passed);
    }
    changed.sort_unstable();
    changed.dedup();
    changed.into_iter().for_each(|index| plan.estimate(index));
}
