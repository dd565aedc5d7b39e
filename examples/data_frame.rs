//! The DataFrame program of Spark's tutorials: select, filter, group, sum and show, with column strings.

use sparkrs::prelude::*;

#[derive(Clone, Encoder)]
struct Order {
    order_id: i64,
    customer: String,
    region: String,
    amount: f64,
}

const ORDERS: &str = "\
order_id,customer,region,amount
1,Ada,north,1500.0
2,Grace,south,250.0
3,Alan,north,2200.5
4,Edsger,east,1000.0
5,Barbara,south,4100.0
";

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("orders.csv"), ORDERS)?;
    let orders = spark.read().csv::<Order>(folder.path())?;

    pipeline!(
        orders
            .select("order_id", "amount", "region")
            .filter("amount > 1000")
            .group_by("region")
            .sum("amount")
            .sort_by("region")
            .show()
    )
}
