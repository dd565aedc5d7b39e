//! Jobs on trips, which have small integers, 32-bit floats, wide decimals, gaps, and addresses of many lengths.

use std::collections::HashSet;

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Workload};

#[derive(Clone, Encoder)]
struct Trip {
    id: i64,
    rider: String,
    driver: i32,
    vendor: i16,
    started_at: Timestamp,
    ended_at: Timestamp,
    origin: i16,
    destination: i16,
    km: f32,
    amount: f64,
    tip: Option<Decimal<28, 4>>,
    coupon: Option<String>,
}

#[derive(Clone, Encoder)]
struct Area {
    zone: i16,
    borough: String,
}

fn trips(context: &Context) -> Result<Dataset<Trip>> {
    context.parquet("trips.parquet")
}

fn monthly(trips: Result<Dataset<Trip>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips?
            .group_by(|t| (t.started_at.date().month(), t.vendor))
            .agg(|(month, vendor), t| {
                let seconds = t.ended_at.seconds_since(t.started_at);
                (month, vendor, avg(seconds), sum(f64::from(t.km)), sum(t.tip), count(t.coupon))
            })
            .sort_by(|r| (r.0, r.1))
    ))
}

fn routes(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?
            .filter(|t| [1, 3, 4].contains(&t.vendor) && (2.0..=30.0).contains(&t.km))
            .group_by(|t| (t.origin, t.destination))
            .agg(|(from, to), t| (from, to, count(), avg(t.amount)))
            .sort_by(|r| (desc(r.2), r.0, r.1))
            .limit(5)
    ))
}

fn domains(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?
            .filter_map(|t| Some(t.rider.split_once('@')?.1.to_lowercase()))
            .group_by(|domain| domain)
            .count()
            .sort_by(|(domain, trips)| (desc(trips), domain))
            .limit(5)
    ))
}

fn latest(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?
            .group_by(|t| t.rider)
            .agg(|_, t| max_by(t.amount, t.id))
            .agg(|amount| (count(), sum(amount)))
    ))
}

fn boroughs(context: &Context) -> Result<Answer> {
    let areas = context.parquet::<Area>("areas.parquet")?;
    Answer::collect(&pipeline!(
        trips(context)?
            .join(&areas, |t| t.origin, |a| a.zone)
            .and_join(&areas, |(t, _)| t.destination, |a| a.zone)
            .group_by(|(_, from, to)| (from.borough, to.borough))
            .agg(|(from, to), (t, _, _)| (from, to, count(), sum(t.tip)))
            .sort_by(|r| (r.0, r.1))
    ))
}

fn shifts(context: &Context) -> Result<Answer> {
    let trips = trips(context)?;
    let long = pipeline!(trips.filter(|t| t.km > 20.0));
    Answer::collect(&pipeline!(
        trips
            .join(&long, |t| (t.driver, t.started_at.date()), |t| (t.driver, t.started_at.date()))
            .on(|other, long| other.id != long.id)
            .agg(|(other, _)| (count(), sum(other.amount)))
    ))
}

fn leaders(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?
            .group_by(|t| t.origin)
            .order_by(|t| (desc(t.amount), t.id))
            .window(|t| (row_number(), t.id))
            .filter(|(place, _)| *place <= 3)
            .agg(|(_, id)| (count(), sum(id)))
    ))
}

fn outliers(context: &Context) -> Result<Answer> {
    let high = pipeline!(
        trips(context)?
            .group_by(|t| t.driver)
            .order_by(|t| t.id)
            .window(|t| max(t.amount).rows(-10..=-1).is_some_and(|most| t.amount > most))
            .filter(|&is_high| is_high)
    );
    Ok(Answer::of(vec![high.count()?]))
}

fn newcomers(context: &Context) -> Result<Answer> {
    let (trips, july) = (trips(context)?, timestamp!("2026-07-01 00:00:00"));
    let earlier = pipeline!(trips.filter(|t| t.started_at < july));
    Answer::collect(&pipeline!(
        trips
            .filter(|t| t.started_at >= july)
            .anti_join(&earlier, |t| t.rider, |t| t.rider)
            .agg(|t| (count(), sum(t.amount)))
    ))
}

fn hourly(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?
            .group_by(|t| t.started_at.hour())
            .agg(|hour, t| (hour, median(t.amount), stddev(t.amount)))
            .sort_by(|r| r.0)
    ))
}

fn ledger(context: &Context) -> Result<Answer> {
    let rows = pipeline!(
        trips(context)?
            .map(|t| row! { rider: t.rider, id: t.id, amount: t.amount })
            .sort_by(|r| (r.rider, r.id))
    );
    rows.write().parquet(&context.output).map(|()| Answer::written())
}

fn tariffs(context: &Context) -> Result<Answer> {
    let bands =
        pipeline!(context.parquet::<Area>("areas.parquet")?.filter(|a| a.zone < 12).map(|a| (
            a.zone,
            f64::from(a.zone) * 8.0,
            f64::from(a.zone) * 8.0 + 8.0
        )));
    Answer::collect(&pipeline!(
        trips(context)?
            .cross_join(&bands)
            .on(|t, (_, from, to)| *from <= t.amount && t.amount < *to)
            .group_by(|(_, band)| band.0)
            .agg(|zone, (t, _)| (zone, count(), sum(t.amount)))
            .sort_by(|r| r.0)
    ))
}

fn watched(context: &Context) -> Result<Answer> {
    let drivers: HashSet<i32> = (0..40_000).step_by(199).collect();
    Answer::collect(&pipeline!(
        trips(context)?.filter(|t| drivers.contains(&t.driver)).agg(|t| (count(), sum(t.amount)))
    ))
}

fn holiday(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?
            .filter(|t| t.started_at.date() == date!("2026-12-25"))
            .group_by(|t| t.vendor)
            .agg(|vendor, t| (vendor, count(), sum(t.amount)))
            .sort_by(|r| r.0)
    ))
}

fn trend(context: &Context) -> Result<Answer> {
    let above = pipeline!(
        trips(context)?
            .group_by(|t| t.vendor)
            .order_by(|t| t.id)
            .window(|t| avg(t.amount).rows(-49..=0).is_some_and(|mean| t.amount > 1.5 * mean))
            .filter(|&is_above| is_above)
    );
    Ok(Answer::of(vec![above.count()?]))
}

fn last(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        trips(context)?.group_by(|t| t.driver).agg(|_, t| max_by(t, t.id)).agg(|t| (
            sum(t.amount),
            max(t.rider),
            count(t.coupon),
            sum(t.tip),
            sum(t.origin)
        ))
    ))
}

fn middle(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(trips(context)?.agg(|t| (count(), median(t.amount)))))
}

const WORKLOADS: [(&str, Workload); 22] = [
    ("trips-monthly", |c| monthly(trips(c))),
    ("trips-monthly-spark", |c| monthly(c.parquet("trips-spark"))),
    ("trips-monthly-polars", |c| monthly(c.parquet("trips-polars.parquet"))),
    ("trips-monthly-split", |c| monthly(c.parquet("trips-split.parquet"))),
    ("trips-monthly-csv", |c| monthly(c.spark.read().csv(c.data.join("trips.csv")))),
    ("trips-monthly-json", |c| monthly(c.spark.read().json(c.data.join("trips-gaps.jsonl")))),
    ("trips-routes", routes),
    ("trips-domains", domains),
    ("trips-latest", latest),
    ("trips-boroughs", boroughs),
    ("trips-shifts", shifts),
    ("trips-leaders", leaders),
    ("trips-outliers", outliers),
    ("trips-newcomers", newcomers),
    ("trips-hourly", hourly),
    ("trips-ledger", ledger),
    ("trips-tariffs", tariffs),
    ("trips-watched", watched),
    ("trips-holiday", holiday),
    ("trips-trend", trend),
    ("trips-last", last),
    ("trips-middle", middle),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
