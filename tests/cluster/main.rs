//! Tests on a standalone Spark cluster. `scripts/test-cluster` starts one and runs these.

#[path = "../api/failure.rs"]
mod failure;
mod faults;
mod jobs;
mod launching;
mod secrets;
mod setting;

sparkrs::cluster_tests!();
