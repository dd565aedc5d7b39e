//! Sessions and rows that many tests use.

use sparkrs::prelude::*;

/// The master of the cluster on which `scripts/test-cluster` runs these tests.
pub fn cluster() -> Option<String> {
    std::env::var("SPARKRS_TEST_CLUSTER").ok()
}

/// Two threads whose stages go through bytes, or that cluster.
pub fn builder() -> sparkrs::SessionBuilder {
    match cluster() {
        Some(master) => Session::builder()
            .master(master)
            .config("spark.default.parallelism", 2)
            .config("spark.task.maxFailures", 1)
            .config("spark.ui.enabled", false),
        None => Session::builder().master("local[2]").ship_stages(true),
    }
}

/// A session of its own.
pub fn session() -> Session {
    builder().create().unwrap()
}

/// A session for a test of what holds only in one process, such as a `static` that closures change.
pub fn local_session() -> Session {
    Session::builder().master("local[2]").ship_stages(true).create().unwrap()
}

/// A session that runs every closure on whole rows, as written.
pub fn reference_session() -> Session {
    Session::builder().master("local[2]").optimize(false).create().unwrap()
}

/// A session with so little memory that even a few rows take the paths for large inputs.
pub fn cramped_session(memory: &str) -> Session {
    builder().shuffle_partitions(4).memory_limit(memory).max_result_size("1GiB").create().unwrap()
}

#[derive(Debug, Clone, PartialEq, Encoder)]
pub struct Order {
    pub order_id: i64,
    pub region: String,
    pub status: String,
    pub amount: f64,
    pub note: Option<String>,
}

/// `count` orders with ascending ids.
pub fn orders(count: i64) -> Vec<Order> {
    let order = |order_id: i64| Order {
        order_id,
        region: ["north", "south", "east"][order_id as usize % 3].to_owned(),
        status: if order_id % 4 == 0 { "open" } else { "paid" }.to_owned(),
        amount: (order_id * 37 % 2000) as f64,
        note: (order_id % 5 == 0).then(|| format!("note {order_id}")),
    };
    (0..count).map(order).collect()
}
