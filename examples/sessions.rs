//! Sessionising clicks: a user's visit ends after half an hour of silence.

use sparkrs::prelude::*;

const SILENCE_SECONDS: i64 = 30 * 60;

#[derive(Debug, Clone, Encoder)]
struct Click {
    user: String,
    at: Timestamp,
}

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    let morning = timestamp!("2026-03-01 08:00:00");
    let minutes =
        [("u1", 0), ("u2", 5), ("u1", 95), ("u1", 20), ("u2", 35), ("u1", 45), ("u1", 99)];
    let click = |(user, minute): (&str, i64)| Click {
        user: user.into(),
        at: morning.add_seconds(60 * minute),
    };
    let clicks = spark.create_dataset(minutes.map(click));

    pipeline!(
        clicks
            .group_by(|c| c.user)
            .order_by(|c| c.at)
            .window(|c| row! {
                starts: lag(c.at, 1).is_none_or(|last| c.at.seconds_since(last) > SILENCE_SECONDS),
                user: c.user,
                at: c.at,
            })
            .window(|c| row! { user: c.user, at: c.at, visit: count_if(c.starts) })
            .group_by(|c| (c.user, c.visit))
            .agg(|(user, visit), c| row! { user, visit, clicks: count(), start: min(c.at), end: max(c.at) })
            .sort_by(|v| (v.user, v.visit))
            .show()
    )
}
