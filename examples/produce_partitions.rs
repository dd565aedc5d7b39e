//! Sends rows to Kafka, with one producer for each partition. `write().kafka(…)` does the same in
//! one line; this is the way to any other client.
//!
//! ```sh
//! scripts/servers start && . target/servers/env
//! cargo run --release --features kafka --example produce_partitions
//! kcat -C -b "$KAFKA_BROKERS" -t sparkrs_example_products -e
//! ```

use std::sync::OnceLock;
use std::time::Duration;

use sparkrs::prelude::*;
use sparkrs::rdkafka::producer::{
    BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext,
};
use sparkrs::rdkafka::{ClientConfig, ClientContext};

const TOPIC: &str = "sparkrs_example_products";

#[derive(Debug, Clone, Encoder)]
struct Product {
    name: String,
    amount: i32,
}

/// Keeps the first failure to deliver, which `flush` does not report.
#[derive(Default)]
struct FirstFailure(OnceLock<String>);

impl ClientContext for FirstFailure {}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, outcome: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = outcome {
            self.0.get_or_init(|| error.to_string());
        }
    }
}

#[sparkrs::main]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let brokers = std::env::var("KAFKA_BROKERS").map_err(|_| "set KAFKA_BROKERS to host:port")?;
    let spark = Session::builder().app_name("produce_partitions").get_or_create()?;
    let products = (1..=1000).map(|amount| Product { name: format!("Product{amount}"), amount });
    let products = spark.parallelize(products, 4);
    let producers = spark.long_accumulator("producers");

    pipeline!(products.try_foreach_partition(|rows| {
        let producer: BaseProducer<FirstFailure> = ClientConfig::new()
            .set("bootstrap.servers", brokers.as_str())
            .set("partitioner", "murmur2_random")
            .create_with_context(FirstFailure::default())?;
        producers.add(1);
        for product in rows {
            let amount = product.amount.to_string();
            let record = BaseRecord::to(TOPIC).key(&product.name).payload(&amount);
            producer.send(record).map_err(|(error, _)| error)?;
            producer.poll(Duration::ZERO);
        }
        producer.flush(Duration::from_secs(60))?;
        producer.context().0.get().cloned().map_or(Ok(()), Err)?;
        Ok(())
    }))?;

    println!("sent to {TOPIC} by {} producers", producers.value());
    Ok(())
}
