//! A job that is slow enough to show its progress bar on a terminal, while its closure prints.

use std::time::Duration;

use sparkrs::prelude::*;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().master("local[2]").get_or_create()?;
    let slow = pipeline!(spark.parallelize(0..800_000, 8).map(|n| {
        if n % 10_000 == 0 {
            std::thread::sleep(Duration::from_millis(40));
        }
        if n % 300_000 == 250_000 {
            println!("at row {n}");
        }
        n
    }));
    println!("{} rows", slow.count()?);
    Ok(())
}
