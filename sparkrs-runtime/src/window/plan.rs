//! Windows over the same groups, as the planner and the tasks see them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Grouping;
use super::call::WindowCall;
use super::frames::unit_of;
use super::span::{Span, Spans, Wants};
use super::tape::Tape;
use crate::aggregate::equals_are_alike;
use crate::closure::{BoundRun, Expr, Run};
use crate::column::Column;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Logical, Planned, Route};
use crate::predicate::Test;
use crate::schema::{Field, Fields, Path};
use crate::session::Job;
use crate::ship::part;
use crate::shuffle::Keyed;
use crate::stage::{Inputs, Operator, Pipeline};
use crate::task::{BoxStream, Emit, Flow, Task, stream};

/// One or more windows. Its rows are `(row, results)` of the last.
#[derive(Clone)]
pub(crate) struct Window {
    pub(crate) grouping: Grouping,
    pub(crate) steps: Vec<Step>,
}

/// One window, which makes `(row, results)` of each row.
#[derive(Clone)]
pub(crate) struct Step {
    /// Makes its rows of what the window before it gave.
    pub(crate) before: Option<Arc<Run>>,
    pub(crate) arguments: Expr,
    /// Each call, with where it is in the results.
    pub(crate) calls: Vec<(Path, WindowCall)>,
    /// The type of the results.
    pub(crate) results: Field,
}

impl Step {
    /// The calls that have to run to give the `needed` fields.
    fn live(&self, needed: &Fields) -> impl Iterator<Item = &(Path, WindowCall)> {
        self.calls
            .iter()
            .filter(|(path, call)| !needed.child(1).at(path).is_none() || !call.is_pure())
    }

    fn needed_arguments(&self, needed: &Fields) -> Fields {
        let field = self.arguments.run().output();
        self.live(needed).fold(Fields::None, |all, (path, call)| {
            all.union(&call.needs(needed.child(1).at(path), field))
        })
    }

    /// The fields of its own rows that it takes to give the `needed` ones.
    fn needed_rows(&self, needed: &Fields) -> Fields {
        self.arguments.run().needs(&self.needed_arguments(needed)).union(needed.child(0))
    }

    fn needs(&self, needed: &Fields) -> Fields {
        let rows = self.needed_rows(needed);
        self.before.as_ref().map_or(rows.clone(), |before| before.needs(&rows))
    }

    fn is_pure(&self) -> bool {
        self.before.iter().chain([self.arguments.run()]).all(|run| run.is_pure())
            && self.calls.iter().all(|(_, call)| call.is_pure())
    }

    fn bind(&self, needed: &Fields, optimized: bool) -> BoundStep {
        BoundStep {
            before: self
                .before
                .as_ref()
                .map(|before| before.bind(&self.needed_rows(needed), optimized)),
            arguments: self.arguments.run().bind(&self.needed_arguments(needed), optimized),
            arguments_type: Field::clone(self.arguments.run().output()),
            calls: self.live(needed).cloned().collect(),
            results: self.results.clone(),
            rows: needed.child(0).clone(),
        }
    }
}

impl Window {
    /// The error for a frame by values that have no distances.
    pub(crate) fn refusal(&self) -> Option<Error> {
        let measures =
            self.steps.iter().flat_map(|step| &step.calls).any(|(_, call)| call.measures());
        let unit = self.grouping.order.as_ref().and_then(|order| unit_of(order.run().output()));
        let message = "a `range` frame needs an `order_by` of one integer, float, `Decimal`, `Date` or \
                       `Timestamp`; to count rows instead, use `rows`";
        (measures && unit.is_none()).then(|| Error::new(ErrorKind::InvalidArgument, message))
    }
}

impl Logical for Window {
    fn needs(&self, needed: &Fields) -> Vec<Fields> {
        vec![
            self.grouping.needs(
                &self.steps.iter().rev().fold(needed.clone(), |later, step| step.needs(&later)),
            ),
        ]
    }

    fn lower(
        &self,
        planned: &Planned,
        mut inputs: Vec<Pipeline>,
        job: &mut Job<'_>,
    ) -> Result<Pipeline> {
        let (mut needed, mut steps) = (planned.needed.clone(), Vec::new());
        for step in self.steps.iter().rev() {
            steps.insert(0, step.bind(&needed, planned.optimized));
            needed = if planned.optimized { step.needs(&needed) } else { Fields::All };
        }
        let (mut sorted, keyed) = self.grouping.arrange(&needed, inputs.remove(0), planned, job)?;
        let any = |asks: fn(&WindowCall) -> bool| {
            steps.iter().flat_map(|step| &step.calls).any(|(_, call)| asks(call))
        };
        let wants = Wants {
            rows: needed,
            ties: any(WindowCall::needs_ties),
            axis: any(WindowCall::measures),
        };
        let forward = |path: Path, step: &Step| {
            let path =
                step.before.as_ref().map_or(Some(path.clone()), |before| before.copy_of(&path))?;
            Some([&[0], &path[..]].concat())
        };
        let placed = sorted.partitioning.take();
        let mut output = sorted.then(part!(Compute { keyed, wants, steps } => dyn Operator));
        output.partitioning = placed.and_then(|placed| {
            placed.relocated(|path| self.steps.iter().try_fold(path.clone(), forward))
        });
        Ok(output)
    }

    fn is_shuffle(&self) -> bool {
        true
    }

    /// A test of the key drops whole groups, which the other groups do not see.
    fn route(&self, test: &Test) -> Route {
        let key = self.grouping.key.run();
        let back = |path: Path, step: &Step| {
            let inside = path.strip_prefix(&[0])?;
            step.before.as_ref().map_or(Some(inside.to_vec()), |before| before.source_of(inside))
        };
        let locate = |path: &Path| {
            let source = self.steps.iter().rev().try_fold(path.clone(), back)?;
            equals_are_alike(key.output().at(&key.copy_of(&source)?)).then_some(source)
        };
        let pure = self.grouping.is_pure() && self.steps.iter().all(Step::is_pure);
        Route::to_input(test.relocated(locate).filter(|_| pure))
    }
}

#[derive(Serialize, Deserialize)]
struct BoundStep {
    before: Option<BoundRun>,
    arguments: BoundRun,
    arguments_type: Field,
    calls: Vec<(Path, WindowCall)>,
    results: Field,
    /// The fields of its rows that are read later.
    rows: Fields,
}

impl BoundStep {
    /// Emits `(row, results)` for the rows of `span`, which the step before made into `input`.
    fn run(&self, span: &Span<'_>, input: &Tape<'_>, task: &Task, emit: Emit<'_>) -> Flow {
        let made = self
            .before
            .as_ref()
            .map(|before| input.map(task, |block| before.evaluate(&block)))
            .transpose()?;
        let rows = made.as_ref().unwrap_or(input);
        let arguments = rows.map(task, |block| self.arguments.evaluate(&block))?;
        let compute = |(_, call): &(Path, WindowCall)| {
            call.compute(span, (&arguments, &self.arguments_type), task)
        };
        let tapes = self.calls.iter().map(compute).collect::<Result<Vec<_>>>()?;
        // The tapes' blocks end at different rows, and joining those of long values would take too much.
        let mut start = 0;
        while start < rows.len() {
            let block = rows.rest_of_block(start)?.project(&self.rows);
            let parts =
                tapes.iter().map(|tape| tape.rest_of_block(start)).collect::<Result<Vec<_>>>()?;
            let len = parts.iter().map(|part| part.len).fold(block.len, usize::min);
            let mut results = Column::absent(len);
            for ((path, _), part) in self.calls.iter().zip(parts) {
                results.set(path, &self.results, part.slice(0..len));
            }
            emit(Column::structure(len, vec![block.slice(0..len), results]))?;
            start += len;
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Compute {
    keyed: Keyed,
    wants: Wants,
    steps: Vec<BoundStep>,
}

impl Compute {
    fn run(&self, span: &Span<'_>, task: &Task, emit: Emit<'_>) -> Flow {
        let Some((last, earlier)) = self.steps.split_last() else { return Ok(()) };
        let mut made = None;
        for step in earlier {
            let mut output = Tape::new(task);
            step.run(span, made.as_ref().unwrap_or(&span.rows), task, &mut |block| {
                Ok(output.push(block)?)
            })?;
            made = Some(output);
        }
        last.run(span, made.as_ref().unwrap_or(&span.rows), task, emit)
    }
}

impl Operator for Compute {
    fn open<'a>(
        &'a self,
        partition: usize,
        inputs: Inputs<'a>,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        let (mut input, mut spans) =
            (inputs.open(0, partition)?, Spans::new(&self.keyed, &self.wants, task));
        Ok(stream::from_steps(move |emit| {
            let mut each = |span: &Span<'_>| self.run(span, task, emit);
            let more = input.advance(&mut |block| spans.push(&block, &mut each))?;
            if !more {
                spans.finish(&mut each)?;
            }
            Ok(more)
        }))
    }

    fn has_effects(&self) -> bool {
        self.steps.iter().any(|step| {
            step.before.iter().chain([&step.arguments]).any(BoundRun::has_effects)
                || step.calls.iter().any(|(_, call)| !call.is_pure())
        })
    }
}
