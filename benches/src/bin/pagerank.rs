//! Ten rounds of PageRank over cached links.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Workload};

#[derive(Clone, Encoder)]
struct Link {
    source: i64,
    target: i64,
}

fn pagerank(context: &Context) -> Result<Answer> {
    let links = context.parquet::<Link>("links.parquet")?.cache();
    let degrees = pipeline!(links.group_by(|link| link.source).count().cache());
    let mut ranks = pipeline!(degrees.map(|(page, _)| (page, 1.0_f64)));
    for _ in 0..10 {
        ranks = pipeline!(
            ranks
                .join_by_key(&degrees)
                .map_values(|(rank, degree)| rank / degree as f64)
                .join(&links, |(page, _)| *page, |link| link.source)
                .group_by(|(_, link)| link.target)
                .agg(|page, ((_, share), _)| (page, 0.15 + 0.85 * sum(share)))
        );
    }
    Answer::collect(&pipeline!(ranks.sort_by(|(page, rank)| (desc(rank), page)).limit(5)))
}

const WORKLOADS: [(&str, Workload); 1] = [("pagerank", pagerank)];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
