//! The examples that use servers.

use std::process::Command;

use crate::setting::{output_of, server};
use crate::{kafka, s3};

pub fn example(name: &str) -> Command {
    let tests = std::env::current_exe().unwrap();
    Command::new(tests.ancestors().nth(2).unwrap().join("examples").join(name))
}

#[test]
fn partitions_are_inserted_over_one_connection_each() {
    let printed =
        output_of(example("insert_partitions").env("DATABASE_URL", server("DATABASE_URL")));
    assert_eq!(printed, "1000 rows over 4 connections\n");
}

#[test]
fn partitions_are_produced_by_one_producer_each() {
    let printed =
        output_of(example("produce_partitions").env("KAFKA_BROKERS", server("KAFKA_BROKERS")));
    assert_eq!(printed, "sent to sparkrs_example_products by 4 producers\n");
    let mut messages = kafka::messages("sparkrs_example_products", "%k %s");
    messages.dedup();
    assert_eq!((messages.len(), &*messages[0]), (1000, "Product1 1"));
}

#[test]
fn orders_on_s3_are_filtered_in_the_scan() {
    let printed = output_of(example("s3_orders").arg(format!("{}/orders/", s3::bucket())));
    for part in [
        "pushed filter: o.amount > 1000.0",
        "columns: region, amount (2 of 4)",
        "| north|1498500.0|",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
}
