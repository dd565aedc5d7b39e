//! Freeing the saved shuffles that no later job can get to.
//!
//! A loop's datasets live on only in the lineage of the last one. A job that starts at any dataset
//! the user still has stops at the first saved shuffle, so those behind it would only take memory.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Node, Plan};

/// Counts the references to each node of a plan that lead no job to it.
pub(super) struct Release(HashMap<*const Node, Counted>);

#[derive(Default)]
struct Counted {
    /// The plan's own, and those of consumers that are saved or out of reach.
    idle: usize,
    /// Its own references to its inputs have been counted as such.
    passed_on: bool,
}

impl Release {
    pub(super) fn new(plan: &Plan) -> Self {
        let mut counts = HashMap::<_, Counted>::new();
        for planned in &plan.nodes {
            counts.entry(Arc::as_ptr(&planned.node)).or_default().idle += 1;
        }
        Self(counts)
    }

    /// Frees what can be reached only through `saved`, whose output has just been saved.
    pub(super) fn behind(&mut self, saved: &Arc<Node>) {
        let mut pending = vec![saved];
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut self.of(node).passed_on, true) {
                continue;
            }
            for input in &node.inputs {
                let counted = self.of(input);
                counted.idle += 1;
                if counted.idle == Arc::strong_count(input) {
                    *input.saved() = None;
                    pending.push(input);
                }
            }
        }
    }

    fn of(&mut self, node: &Arc<Node>) -> &mut Counted {
        self.0.entry(Arc::as_ptr(node)).or_default()
    }
}
