//! Jobs, stages and tasks as `tracing` spans.

use std::sync::{Arc, Mutex};

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::support::session;

/// Keeps the name and the fields of each span.
struct Recorder(Arc<Mutex<Vec<String>>>);

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            text += &format!(" {field}={}", format!("{value:?}").split(" at ").next().unwrap());
        });
        let mut spans = self.0.lock().unwrap();
        spans.push(text);
        Id::from_u64(spans.len() as u64)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_job_its_stages_and_their_tasks_each_have_a_span() {
    let spans = Arc::new(Mutex::new(Vec::new()));
    // With a single subscriber, `tracing` takes the interest of whichever thread reaches a span
    // first, and the threads of other tests have none.
    let _second = tracing::Dispatch::new(Recorder(Arc::default()));
    tracing::subscriber::with_default(Recorder(Arc::clone(&spans)), || {
        session().parallelize(0..4, 1).repartition(1).count().unwrap();
    });
    let expected = [
        "job app=\"sparkrs\" action=count",
        "stage id=0 operator=repartition tasks=1",
        "task partition=0 attempt=0",
        "stage id=1 operator=count tasks=1",
        "task partition=0 attempt=0",
    ];
    assert_eq!(*spans.lock().unwrap(), expected);
}
