//! Operators only build a plan. An action runs it, in one stage for each shuffle and one more.

use sparkrs::prelude::*;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().master("local[4]").get_or_create()?;
    let numbers = spark.parallelize(1..=20, 4);
    let large = pipeline!(numbers.map(|x| x * 2).filter(|x| *x > 10));
    println!("{} partitions, {} tasks run", large.num_partitions(), spark.last_job().tasks);
    println!("{}", large.to_debug_string());

    let spread = large.repartition(8);
    let merged = spread.coalesce(2);
    for dataset in [&spread, &merged] {
        let (rows, job) = (dataset.count()?, spark.last_job());
        let partitions = dataset.num_partitions();
        println!(
            "{rows} rows, {partitions} partitions, {} stages, {} tasks",
            job.stages, job.tasks
        );
    }
    print!("\n{}", merged.to_debug_string());
    Ok(())
}
