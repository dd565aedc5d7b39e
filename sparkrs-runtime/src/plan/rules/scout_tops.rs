//! Gives a top-k of wide rows a copy of its input to read first, of which it needs only the keys.
//! The last key that it will keep then lets the scan skip most other rows.

use crate::plan::graph::Edge;
use crate::plan::{Plan, Route, Scouting};

/// The scan has to read this many times the columns that are read twice.
const COLUMNS_PER_REREAD: usize = 3;

/// Its input has to have this many times the rows that it keeps.
const ROWS_PER_KEPT: f64 = 64.0;

/// Gives whether it changed the plan.
pub(super) fn apply(plan: &mut Plan) -> bool {
    let (count, mut index) = (plan.nodes.len(), 0);
    while let Some(planned) = plan.nodes.get(index) {
        if let Some(scouting) = planned.operator.scouting().filter(|_| planned.saved.is_none())
            && let Some(chain) = chain(plan, index, &scouting)
        {
            index = insert_copies(plan, &chain, index);
            let top = &mut plan.nodes[index];
            top.inputs.insert(0, Edge { from: index - 1, ..top.inputs[0].clone() });
            top.operator = scouting.operator;
        }
        index += 1;
    }
    plan.nodes.len() > count
}

/// The operators from a scan to the input of `top`, if running them twice shows nothing and pays.
/// A test that can pass them all proves that they have no effects.
fn chain(plan: &Plan, top: usize, scouting: &Scouting) -> Option<Vec<usize>> {
    let (uses, mut test) = (plan.uses(), scouting.test.clone());
    let (mut chain, mut consumer) = (Vec::new(), &plan.nodes[top]);
    loop {
        let [Edge { from, .. }] = consumer.inputs[..] else { return None };
        consumer = &plan.nodes[from];
        if uses[from] != 1 || consumer.is_fixed() || consumer.operator.is_shuffle() {
            return None;
        }
        chain.insert(0, from);
        match consumer.operator.route(&test) {
            Route::Stay => return None,
            Route::Inputs(mut moved) => test = moved.pop()?.1,
            Route::Absorb => break,
        }
    }
    let (scan, reread) = (consumer, scouting.columns + consumer.tests.len());
    let pays = scan.needed.names(&scan.node.row).len() >= COLUMNS_PER_REREAD * reread
        && scan.operator.is_clustered_for(&test)
        && scan.operator.estimate(&[]).rows >= ROWS_PER_KEPT * scouting.rows as f64;
    pays.then_some(chain)
}

/// Puts a copy of `chain` right before the operator at `index`, and gives where that is then.
fn insert_copies(plan: &mut Plan, chain: &[usize], index: usize) -> usize {
    let edges = plan.nodes.iter_mut().flat_map(|planned| &mut planned.inputs);
    edges.filter(|edge| edge.from >= index).for_each(|edge| edge.from += chain.len());
    for (&original, at) in chain.iter().zip(index..) {
        let mut copy = plan.nodes[original].clone();
        copy.inputs.iter_mut().for_each(|edge| edge.from = at - 1);
        plan.nodes.insert(at, copy);
    }
    index + chain.len()
}
