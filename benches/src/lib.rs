//! What the benchmark's programs share: their command line, their timing and the row of orders.
//!
//! `benches/run` starts them, and each also runs alone, as under a profiler:
//! `target/release/revenue revenue-csv [--data=FOLDER] [--output=FOLDER] [--repeats=N]`.

use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs, io};

use sparkrs::Result;
use sparkrs::prelude::*;

/// An order, with all ten columns whichever of them a job reads.
#[derive(Debug, Clone, Encoder)]
#[allow(missing_docs, reason = "benches/driver/generate.py defines the columns")]
pub struct Order {
    pub order_id: i64,
    pub customer_id: i64,
    pub product: String,
    pub region: String,
    pub country: String,
    pub quantity: i32,
    pub amount: f64,
    pub status: String,
    pub ordered_at: Timestamp,
    pub note: Option<String>,
}

/// One who places orders.
#[derive(Debug, Clone, Encoder)]
#[allow(missing_docs, reason = "benches/driver/generate.py defines the columns")]
pub struct Customer {
    pub id: i64,
    pub name: String,
    pub segment: String,
    pub joined_on: Date,
}

/// What a workload runs in.
pub struct Context {
    /// A session with default settings.
    pub spark: Session,
    /// The folder of the inputs.
    pub data: PathBuf,
    /// Where a workload that writes a table puts it. Nothing is there when it starts.
    pub output: PathBuf,
}

impl Context {
    /// Opens one of the Parquet inputs.
    pub fn parquet<T: Encoder>(&self, name: &str) -> Result<Dataset<T>> {
        self.spark.read().parquet(self.data.join(name))
    }

    /// Computes `rows` into memory, and writes them to [`Self::output`] once the clock has stopped.
    pub fn keep<T: Encoder>(&self, rows: &Dataset<T>) -> Result<Answer> {
        let kept = rows.local_checkpoint()?;
        Ok(self.afterwards(|_| Ok(kept)))
    }

    /// Writes what `rows` gives to [`Self::output`] once the clock has stopped.
    pub fn afterwards<T: Encoder>(
        &self,
        rows: impl FnOnce(&Session) -> Result<Dataset<T>> + 'static,
    ) -> Answer {
        let output = self.output.clone();
        Answer(Box::new(move |spark| rows(spark)?.write().parquet(output)))
    }
}

/// A workload's rows, which are printed once the clock has stopped.
pub struct Answer(Box<Show>);

type Show = dyn FnOnce(&Session) -> Result<()>;

impl Answer {
    /// Computes the dataset.
    pub fn collect<T: Encoder>(dataset: &Dataset<T>) -> Result<Self> {
        Ok(Self::of(dataset.collect()?))
    }

    /// Rows that are already computed.
    pub fn of<T: Encoder>(rows: Vec<T>) -> Self {
        let count = rows.len();
        Self(Box::new(move |spark| spark.create_dataset(rows).show_with(count, false)))
    }

    /// The answer is the table in [`Context::output`].
    pub fn written() -> Self {
        Self(Box::new(|_| Ok(())))
    }
}

/// A job, from opening its files to its last row.
pub type Workload = fn(&Context) -> Result<Answer>;

/// Runs the workloads that the command line names, and prints the times and the answer of each.
pub fn run<N: AsRef<str>, W: Fn(&Context) -> Result<Answer>>(
    workloads: impl IntoIterator<Item = (N, W)>,
) -> Result<()> {
    run_named(workloads, false)
}

/// As [`run`], but each after a line `workload NAME`, and with a folder of that name for its output.
pub fn run_each(workloads: Vec<(&str, Workload)>) -> Result<()> {
    run_named(workloads, true)
}

fn run_named<N: AsRef<str>, W: Fn(&Context) -> Result<Answer>>(
    workloads: impl IntoIterator<Item = (N, W)>,
    apart: bool,
) -> Result<()> {
    let workloads: Vec<_> = workloads.into_iter().collect();
    let usage = || {
        let names: Vec<_> = workloads.iter().map(|(name, _)| name.as_ref()).collect();
        let options = "[--data=FOLDER] [--output=FOLDER] [--repeats=N]";
        io::Error::other(format!("expected the arguments: {} {options}", names.join("|")))
    };
    let all_data = env::var_os("SPARKRS_BENCH_DATA").unwrap_or_else(|| "target/bench-data".into());
    let mut data = PathBuf::from(all_data).join("scale-1");
    let (mut chosen, mut output, mut repeats) = (Vec::new(), None, 5);
    for argument in env::args().skip(1) {
        match argument.split_once('=') {
            Some(("--data", folder)) => data = folder.into(),
            Some(("--output", folder)) => output = Some(folder.into()),
            Some(("--repeats", count)) => repeats = count.parse().map_err(|_| usage())?,
            _ => {
                let named = workloads.iter().find(|(name, _)| name.as_ref() == argument);
                chosen.push(named.ok_or_else(usage)?);
            }
        }
    }
    if chosen.is_empty() {
        return Err(usage().into());
    }
    let spark = Session::builder().get_or_create()?;
    let output = output.unwrap_or_else(|| data.join("output"));
    let mut context = Context { spark, output: output.clone(), data };
    for (name, workload) in chosen {
        if apart {
            println!("workload {}", name.as_ref());
            context.output = output.join(name.as_ref());
        }
        time(workload, &context, repeats)?;
    }
    Ok(())
}

fn time(
    workload: &dyn Fn(&Context) -> Result<Answer>,
    context: &Context,
    repeats: u32,
) -> Result<()> {
    for repeat in 1..=repeats {
        let output_existed = context.output.exists();
        let started = Instant::now();
        let answer = workload(context)?;
        println!("seconds {}", started.elapsed().as_secs_f64());
        if repeat == repeats {
            answer.0(&context.spark)?;
        } else if !output_existed && context.output.exists() {
            fs::remove_dir_all(&context.output)?;
        }
    }
    Ok(())
}
