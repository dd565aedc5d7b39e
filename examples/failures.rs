//! A failure is an error value that names its cause and place, and the session goes on.

use sparkrs::prelude::*;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().max_result_size("1MiB").get_or_create()?;
    let quotients = pipeline!(spark.parallelize(1..=5, 2).map(|x| 1 / (x - 3)));
    println!("Nothing has run yet.");
    if let Err(error) = quotients.collect() {
        println!("{error}");
    }

    let numbers = spark.range(0..1_000_000_000);
    if let Err(error) = numbers.collect() {
        println!("{error}");
    }
    println!("{:?}", numbers.take(3)?);
    Ok(())
}
