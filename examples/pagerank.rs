//! PageRank: a loop over a cached dataset.

use sparkrs::prelude::*;

const DAMPING: f64 = 0.85;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().app_name("pagerank").get_or_create()?;
    let edges = [("a", "b"), ("a", "c"), ("b", "c"), ("c", "a"), ("d", "c"), ("c", "d")];
    let links = spark.create_dataset(edges).group_by_key().cache();
    let mut ranks = pipeline!(links.map_values(|_| 1.0));

    for _ in 0..20 {
        ranks = pipeline!(
            links
                .join_by_key(&ranks)
                .values()
                .flat_map(|(targets, rank)| {
                    let share = rank / targets.len() as f64;
                    targets.into_iter().map(move |target| (target, share))
                })
                .reduce_by_key(|a, b| a + b)
                .map_values(|received| 1.0 - DAMPING + DAMPING * received)
        );
    }
    for (page, rank) in pipeline!(ranks.sort_by(|(page, rank)| (desc(rank), page)).collect())? {
        println!("{page} {rank:.3}");
    }
    Ok(())
}
