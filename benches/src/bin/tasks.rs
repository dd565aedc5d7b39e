//! What a task costs when it has no rows.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context};

fn empty_tasks(context: &Context) -> Result<Answer> {
    let nothing = context.spark.parallelize(Vec::<i64>::new(), 100_000);
    let tasks = pipeline!(nothing.map_partitions(|rows| [rows.count()]).count())?;
    Ok(Answer::of(vec![tasks]))
}

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run([("empty-tasks", empty_tasks)])
}
