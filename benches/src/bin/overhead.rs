//! What the engine adds to the work itself: to a loop, and to a task.

use std::sync::atomic::{AtomicI64, Ordering};

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Workload};

const NUMBERS: i64 = 400_000_000;

/// Fast to compute, yet without a closed form that would let the compiler drop the loop.
#[inline]
fn scramble(x: i64) -> i64 {
    x.wrapping_mul(0x2545_F491_4F6C_DD1D) >> 40
}

fn fused_chain(context: &Context) -> Result<Answer> {
    let numbers = context.spark.range(0..NUMBERS);
    let total =
        pipeline!(numbers.map(|x| scramble(x)).filter(|x| x % 3 != 0).map(|x| x + 7).sum())?;
    Ok(Answer::of(vec![total]))
}

/// The same with iterators, on as many threads.
fn plain_loop(_: &Context) -> Result<Answer> {
    let threads = std::thread::available_parallelism()?.get() as i64;
    let total = AtomicI64::new(0);
    std::thread::scope(|scope| {
        for thread in 0..threads {
            let numbers = NUMBERS * thread / threads..NUMBERS * (thread + 1) / threads;
            scope.spawn(|| {
                let sum = numbers.map(scramble).filter(|x| x % 3 != 0).map(|x| x + 7).sum();
                total.fetch_add(sum, Ordering::Relaxed);
            });
        }
    });
    Ok(Answer::of(vec![total.into_inner()]))
}

/// With 100,000 tasks, each millisecond is 0.01 µs a task.
fn empty_tasks(context: &Context) -> Result<Answer> {
    let nothing = context.spark.parallelize(Vec::<i64>::new(), 100_000);
    let tasks = pipeline!(nothing.map_partitions(|rows| [rows.count()]).count())?;
    Ok(Answer::of(vec![tasks]))
}

const WORKLOADS: [(&str, Workload); 3] =
    [("fused-chain", fused_chain), ("plain-loop", plain_loop), ("empty-tasks", empty_tasks)];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
