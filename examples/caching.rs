//! Every action computes a dataset anew, until it is persisted. An accumulator shows it.

use sparkrs::prelude::*;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    for persist_before in [2, 0] {
        let calls = spark.long_accumulator("calls");
        let numbers = pipeline!(spark.parallelize(1..=100, 4).map(|x| {
            calls.add(1);
            x
        }));
        let mut seen = Vec::new();
        for action in 0..4 {
            if action == persist_before {
                numbers.persist(StorageLevel::MemoryOnly);
            }
            numbers.count()?;
            seen.push(calls.value());
        }
        println!("{seen:?} with {}", numbers.storage_level());
    }
    println!("{}", spark.range(0..10).cache().storage_level());
    Ok(())
}
