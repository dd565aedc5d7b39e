//! Jobs on lines of text.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Workload};

fn word_count(context: &Context) -> Result<Answer> {
    let lines = context.spark.read().text(context.data.join("words.txt"))?;
    Answer::collect(&pipeline!(
        lines
            .flat_map(|line| line.split(' '))
            .group_by(|word| word)
            .count()
            .sort_by(|(word, uses)| (desc(uses), word))
            .limit(5)
    ))
}

fn log_parse(context: &Context) -> Result<Answer> {
    let lines = context.spark.read().text(context.data.join("access.log"))?;
    Answer::collect(&pipeline!(
        lines
            .filter(|line| line.contains("\" 404 "))
            .filter_map(|line| {
                let mut parts = line.split(' ');
                Some(row! { path: parts.nth(6)?.to_owned(), bytes: parts.nth(2)?.parse::<i64>().ok()? })
            })
            .group_by(|hit| hit.path)
            .agg(|path, hit| row! { path, bytes: sum(hit.bytes) })
            .sort_by(|r| (desc(r.bytes), r.path))
            .limit(10)
    ))
}

const WORKLOADS: [(&str, Workload); 2] = [("word-count", word_count), ("log-parse", log_parse)];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
