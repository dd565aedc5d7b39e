//! Turning a plan into task code, and running the stages that the result waits for.

use serde::{Deserialize, Serialize};

use super::Plan;
use super::graph::Edge;
use super::node::Saved;
use crate::error::{Error, Result};
use crate::predicate::{Test, Tests};
use crate::schema::Fields;
use crate::session::Job;
use crate::ship::part;
use crate::stage::{Inputs, Operator, Pipeline};
use crate::task::{BoxStream, Task, stream};

impl Plan {
    /// Runs every stage but the last, and gives that one.
    pub fn lower(self, job: &mut Job<'_>) -> Result<Pipeline> {
        let mut uses = self.uses();
        let running = self.nodes.iter().zip(&uses).filter(|(_, uses)| **uses > 0);
        if let Some((kind, message)) =
            running.filter_map(|(planned, _)| planned.node.refusal.as_ref()).next()
        {
            return Err(Error::new(*kind, message));
        }
        let action = job.site.clone();
        let mut lowered: Vec<Option<Pipeline>> = Vec::with_capacity(self.nodes.len());
        for (index, mut planned) in self.nodes.into_iter().enumerate() {
            if uses[index] == 0 || planned.saved.is_some() {
                lowered.push(planned.saved.map(|saved| saved.pipeline));
                continue;
            }
            let mut inputs = Vec::new();
            for edge in std::mem::take(&mut planned.inputs) {
                // The last consumer takes the pipeline, so that what it holds is freed early.
                uses[edge.from] -= 1;
                let slot = &mut lowered[edge.from];
                let input = if uses[edge.from] == 0 { slot.take() } else { slot.clone() };
                inputs.push(
                    edge.apply(input.ok_or_else(|| Error::internal("an input was not planned"))?),
                );
            }
            job.site = planned.node.site().clone();
            let pipeline = planned.operator.lower(&planned, inputs, job)?;
            if planned.operator.is_shuffle() && !planned.partial {
                let saved = Saved { fields: planned.needed, pipeline: pipeline.clone() };
                *planned.node.saved() = Some(saved);
            }
            lowered.push(Some(pipeline));
        }
        job.site = action;
        lowered.pop().flatten().ok_or_else(|| Error::internal("the result was not planned"))
    }
}

impl Edge {
    fn apply(self, input: Pipeline) -> Pipeline {
        if self.tests.is_empty() {
            return input;
        }
        input.then_filter(part!(Select { tests: self.tests, needed: self.needed } => dyn Operator))
    }
}

/// Runs the tests that got no further down the plan.
#[derive(Serialize, Deserialize)]
struct Select {
    tests: Vec<Test>,
    needed: Fields,
}

impl Operator for Select {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        _: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let mut tests = Tests::new(&self.tests);
        let input = inputs.open(0, partition)?;
        Ok(stream::flat_map(input, move |block, emit| emit(tests.filter(&block, &self.needed)?)))
    }

    fn has_effects(&self) -> bool {
        false
    }
}
