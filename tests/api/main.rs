//! Tests through the public API, a module for each topic.

mod aggregate_properties;
mod aggregates;
mod arrow;
mod bad_rows;
mod csv;
mod date_spellings;
mod dates;
mod decimals;
mod dynamic_rows;
mod everything;
mod failure;
mod faults;
#[cfg(any(feature = "chrono", feature = "jiff", feature = "uuid"))]
mod foreign_types;
mod guide_data;
mod inference;
mod json;
mod killed_writer;
mod lineage;
mod optimizer;
mod pairs;
mod parquet;
mod parquet_corpus;
mod parsers;
mod partitions;
mod recovery;
mod references;
mod revenue;
mod row_operators;
mod samples;
mod spans;
mod support;
mod tables;
mod text;
mod writes;
