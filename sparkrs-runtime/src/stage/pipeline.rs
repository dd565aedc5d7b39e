//! Operators that are chained but have not run.

use std::any::Any;
use std::sync::Arc;

use super::Operator;
use crate::schema::Path;
use crate::ship::Part;

/// Says that rows with equal keys are in one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partitioning {
    /// The fields whose hash places a row.
    pub keys: Vec<Path>,
}

/// An operator with its inputs, back to files or to the outputs of stages that have run.
#[derive(Clone)]
pub struct Pipeline {
    link: Arc<Link>,
    /// The number of partitions.
    pub partitions: usize,
    /// How rows are placed in them, if that is known.
    pub partitioning: Option<Partitioning>,
}

struct Link {
    operator: Part<dyn Operator>,
    inputs: Vec<Pipeline>,
    _held: Option<Arc<dyn Any + Send + Sync>>,
}

impl Pipeline {
    /// `operator`, reading from `inputs`.
    pub fn new(operator: Part<dyn Operator>, inputs: Vec<Self>, partitions: usize) -> Self {
        Self {
            link: Arc::new(Link { operator, inputs, _held: None }),
            partitions,
            partitioning: None,
        }
    }

    /// The same, keeping `held` alive for as long as the operator can run: the stage outputs that
    /// it fetches.
    pub fn holding(
        operator: Part<dyn Operator>,
        inputs: Vec<Self>,
        partitions: usize,
        held: Arc<dyn Any + Send + Sync>,
    ) -> Self {
        let link = Arc::new(Link { operator, inputs, _held: Some(held) });
        Self { link, partitions, partitioning: None }
    }

    /// `operator` applied to each partition.
    #[must_use]
    pub fn then(self, operator: Part<dyn Operator>) -> Self {
        let partitions = self.partitions;
        Self::new(operator, vec![self], partitions)
    }

    /// `operator`, which only drops rows, applied to each partition.
    #[must_use]
    pub fn then_filter(mut self, operator: Part<dyn Operator>) -> Self {
        let partitioning = self.partitioning.take();
        Self { partitioning, ..self.then(operator) }
    }

    pub(super) fn operator(&self) -> &Part<dyn Operator> {
        &self.link.operator
    }

    pub(super) fn inputs(&self) -> &[Self] {
        &self.link.inputs
    }

    pub(super) fn identity(&self) -> usize {
        Arc::as_ptr(&self.link).addr()
    }
}

/// Unlinks in a loop, because a chain may be too long to drop by recursion.
impl Drop for Link {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.inputs);
        while let Some(input) = pending.pop() {
            if let Some(mut link) = Arc::into_inner(input.link) {
                pending.append(&mut link.inputs);
            }
        }
    }
}
