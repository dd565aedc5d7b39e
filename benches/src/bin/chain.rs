//! A fused chain of closures against a plain loop, both over numbers that are already in memory.

use std::thread;

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context};

#[inline]
fn scramble(x: i64) -> i64 {
    x.wrapping_mul(0x2545_F491_4F6C_DD1D) >> 40
}

fn fused_chain(numbers: &Dataset<i64>) -> Result<i64> {
    pipeline!(numbers.map(scramble).filter(|x| x % 3 != 0).map(|x| x + 7).sum())
}

/// The same with iterators, on as many threads.
fn plain_loop(numbers: &[i64], threads: usize) -> i64 {
    let total = |part: &[i64]| -> i64 {
        part.iter().copied().map(scramble).filter(|x| x % 3 != 0).map(|x| x + 7).sum()
    };
    thread::scope(|scope| {
        let parts = numbers.chunks(numbers.len().div_ceil(threads));
        let running: Vec<_> = parts.map(|part| scope.spawn(move || total(part))).collect();
        running.into_iter().map(|part| part.join().expect("the sum fits")).sum()
    })
}

#[sparkrs::main]
fn main() -> Result<()> {
    let threads = thread::available_parallelism()?.get();
    let numbers: Vec<i64> = (0..50_000_000).collect();
    let dataset = Session::builder().get_or_create()?.parallelize(numbers.clone(), threads);
    let fused: &dyn Fn(&Context) -> _ = &|_| Ok(Answer::of(vec![fused_chain(&dataset)?]));
    let plain: &dyn Fn(&Context) -> _ = &|_| Ok(Answer::of(vec![plain_loop(&numbers, threads)]));
    sparkrs_benches::run([("fused-chain", fused), ("plain-loop", plain)])
}
