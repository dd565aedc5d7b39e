//! The rows that the programs in `cases/` work on.
//!
//! Each of those files holds a mistake under `#[cfg(not(test))]`, whose error is in the `.stderr`
//! file beside it, and a test `fixed` that does what the error advises.

#![allow(missing_docs, reason = "the fields are sample data")]

pub use sparkrs::Result;
pub use sparkrs::prelude::*;

#[derive(Debug, Clone, PartialEq, Encoder)]
pub struct Order {
    pub id: i64,
    pub customer_id: i64,
    pub region: String,
    pub amount: f64,
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
pub struct Customer {
    pub id: i64,
    pub name: String,
}

pub fn spark() -> Session {
    Session::builder().master("local[2]").get_or_create().expect("a local session starts")
}

/// Order 1, of 10.0 in the north, and order 2, of 20.0 in the south. Customer 7 made both.
pub fn orders() -> Dataset<Order> {
    let order = |id, region: &str, amount| Order {
        id,
        customer_id: 7,
        region: region.into(),
        amount,
        note: None,
    };
    spark().create_dataset([order(1, "north", 10.0), order(2, "south", 20.0)])
}

/// Customer 7, Ada.
pub fn customers() -> Dataset<Customer> {
    spark().create_dataset([Customer { id: 7, name: "Ada".into() }])
}

/// The rows of `dataset`.
pub fn rows<T: Encoder>(dataset: Dataset<T>) -> Vec<T> {
    dataset.collect().expect("the job succeeds")
}

/// `row`, after it has been stored in columns and read back.
pub fn stored<T: Encoder>(row: T) -> T {
    rows(spark().create_dataset::<T>([row]).repartition(2)).remove(0)
}
