//! Tasks cannot change the driver's variables, but they can add to an accumulator.

use sparkrs::prelude::*;

#[derive(Debug, Clone, Encoder)]
struct Product {
    name: String,
    amount: i32,
    country: String,
}

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    let schema = Product::schema();
    let rows = [Row::from(("Product1", 100, "USA")), Row::from(("Product2", 200, "UK"))];
    let products = spark.create_data_frame(rows, schema)?.as_typed::<Product>()?;
    products.show()?;

    let total = spark.long_accumulator("SumAccumulator");
    pipeline!(products.foreach(|p| total.add(p.amount)))?;
    println!("{}: {}", total.name(), total.value());
    Ok(())
}
