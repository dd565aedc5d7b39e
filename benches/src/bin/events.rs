//! Jobs on events, whose keys are neither small nor dense, and whose text is not ASCII.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Workload};

#[derive(Clone, Encoder)]
struct Event {
    session: String,
    device: i64,
    city: String,
    day: Date,
    second: i64,
    paid: bool,
    fare: Decimal<12, 2>,
    speed: Option<f64>,
}

#[derive(Clone, Encoder)]
struct Device {
    id: i64,
    model: String,
}

#[derive(Clone, Encoder)]
struct Visit {
    id: String,
    channel: String,
}

fn events(context: &Context) -> Result<Dataset<Event>> {
    context.parquet("events.parquet")
}

fn daily(events: Result<Dataset<Event>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        events?
            .filter(|e| e.paid)
            .group_by(|e| (e.day, e.city))
            .agg(|(day, city), e| (day, city, count(), sum(e.fare), max(e.speed)))
            .sort_by(|r| (desc(r.3), r.0, r.1))
            .limit(5)
    ))
}

fn sessions(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        events(context)?
            .group_by(|e| e.session)
            .agg(|session, e| (session, count(), max(e.second) - min(e.second)))
            .sort_by(|r| (desc(r.2), r.0))
            .limit(5)
    ))
}

fn devices(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        events(context)?
            .group_by(|e| e.city)
            .agg(|city, e| (city, count_distinct(e.device)))
            .sort_by(|r| (desc(r.1), r.0))
            .limit(5)
    ))
}

fn models(context: &Context) -> Result<Answer> {
    let devices = context.parquet::<Device>("devices.parquet")?;
    Answer::collect(&pipeline!(
        events(context)?
            .join(&devices, |e| e.device, |d| d.id)
            .group_by(|(_, d)| d.model)
            .agg(|model, (e, _)| (model, sum(e.fare)))
            .sort_by(|r| r.0)
    ))
}

fn channels(context: &Context) -> Result<Answer> {
    let visits = context.parquet::<Visit>("visits.parquet")?;
    Answer::collect(&pipeline!(
        events(context)?
            .join(&visits, |e| e.session, |v| v.id)
            .group_by(|(_, v)| v.channel)
            .agg(|channel, (e, _)| (channel, sum(e.fare)))
            .sort_by(|r| r.0)
    ))
}

fn pauses(context: &Context) -> Result<Answer> {
    let long = pipeline!(
        events(context)?
            .group_by(|e| e.session)
            .order_by(|e| e.second)
            .window(|e| lag(e.second, 1).is_some_and(|before| e.second - before > 1800))
            .filter(|&is_long| is_long)
    );
    Ok(Answer::of(vec![long.count()?]))
}

const WORKLOADS: [(&str, Workload); 11] = [
    ("events-daily", |c| daily(events(c))),
    ("events-daily-gzip", |c| daily(c.parquet("events-gzip.parquet"))),
    ("events-daily-lz4", |c| daily(c.parquet("events-lz4.parquet"))),
    ("events-daily-small-groups", |c| daily(c.parquet("events-small-groups.parquet"))),
    ("events-daily-csv", |c| daily(c.spark.read().csv(c.data.join("events-crlf.csv")))),
    ("events-daily-json", |c| daily(c.spark.read().json(c.data.join("events-spaced.jsonl")))),
    ("events-sessions", sessions),
    ("events-devices", devices),
    ("events-models", models),
    ("events-channels", channels),
    ("events-pauses", pauses),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
