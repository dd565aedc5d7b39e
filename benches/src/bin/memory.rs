//! Each operator that holds rows, on 5 GiB of them, or as many as `SPARKRS_BENCH_BYTES` says.
//!
//! The driver runs each with and without a memory limit, and compares the answers and the peaks.

use std::ops::Range;
use std::sync::LazyLock;

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context};

/// As many as the files of that size would have.
const PARTITIONS: i64 = 48;

const FOLDERS: i64 = 2000;

#[derive(Debug, Clone, Default, Encoder)]
struct Item {
    id: i64,
    key: i64,
    text: String,
}

/// How the rows are made.
#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    /// The size of a row.
    bytes: usize,
    /// Half of the rows have one key. Any other key has two at most.
    skewed: bool,
}

const SHAPES: [Shape; 3] = [
    Shape { name: "even", bytes: 256, skewed: false },
    Shape { name: "skewed", bytes: 256, skewed: true },
    Shape { name: "wide", bytes: 1 << 20, skewed: false },
];

fn mix(number: i64) -> i64 {
    let product = number.wrapping_add(1).wrapping_mul(0x2545_F491_4F6C_DD1D);
    (product ^ product >> 29).wrapping_mul(0x2545_F491_4F6C_DD1D) >> 32 & 0xFFFF_FFFF
}

/// The text of a row of `bytes` in all. It compresses to about a fifth.
fn text(seed: i64, bytes: usize) -> String {
    static ALL: LazyLock<String> = LazyLock::new(|| {
        let words = |seeds: Range<i64>| String::from_iter(seeds.map(|n| format!("{:08x}", mix(n))));
        (0..1 << 13).map(|line| words(5 * line..5 * line + 5) + &words(-27..0)).collect()
    });
    ALL[mix(seed) as usize % (1 << 20)..][..bytes - 16].to_owned()
}

impl Item {
    /// A number that depends on every field.
    fn mark(&self) -> i64 {
        let letters = self.text.as_bytes().iter().rev().step_by(61).take(64);
        let letters =
            letters.fold(self.text.len() as i64, |all, &next| all ^ (all << 5 | i64::from(next)));
        mix(self.id ^ mix(self.key ^ mix(letters)))
    }

    fn pair(left: Option<Self>, right: Option<Self>) -> Self {
        Self { key: right.map_or(0, |right| right.mark()), ..left.unwrap_or_default() }
    }
}

impl Shape {
    fn rows(self) -> i64 {
        let given = std::env::var("SPARKRS_BENCH_BYTES").ok().and_then(|bytes| bytes.parse().ok());
        given.unwrap_or(5 << 30) / self.bytes as i64
    }

    /// The rows whose ids are in `ids`.
    fn items(self, spark: &Session, ids: Range<i64>, parts: i64) -> Dataset<Item> {
        let (Self { bytes, skewed, .. }, keys) = (self, self.rows() / 2);
        let (first, size) = (ids.start, ids.end - ids.start);
        pipeline!(
            spark
                .parallelize(0..parts, parts as usize)
                .flat_map(|part| first + size * part / parts..first + size * (part + 1) / parts)
                .map(|id| {
                    let key = if skewed && id % 2 == 0 { keys - 1 } else { id * 7919 % keys };
                    Item { id, key, text: text(id, bytes) }
                })
        )
    }
}

fn digest(rows: &Dataset<Item>) -> Result<Answer> {
    Answer::collect(&pipeline!(rows.agg(|i| (count(), sum(i.mark())))))
}

fn digest_in_order(rows: &Dataset<Item>) -> Result<Answer> {
    let mut all = (0_u64, 0);
    for mark in pipeline!(rows.map(|i| i.mark())).iter()? {
        all = (all.0 + 1, mix(all.1 ^ mark?));
    }
    Ok(Answer::of(vec![all]))
}

/// The right side is a quarter of the size. Half of its rows have no match.
fn join(kind: &str, left: &Dataset<Item>, spark: &Session, shape: Shape) -> Dataset<Item> {
    let right = shape.items(spark, shape.rows() / 8 * 3..shape.rows() / 8 * 5, PARTITIONS);
    match kind {
        "inner" => pipeline!(
            left.join(&right, |l| l.key, |r| r.id).map(|(l, r)| Item::pair(Some(l), Some(r)))
        ),
        "left" => pipeline!(
            left.left_join(&right, |l| l.key, |r| r.id).map(|(l, r)| Item::pair(Some(l), r))
        ),
        "right" => pipeline!(
            left.right_join(&right, |l| l.key, |r| r.id).map(|(l, r)| Item::pair(l, Some(r)))
        ),
        "full" => {
            pipeline!(left.full_join(&right, |l| l.key, |r| r.id).map(|(l, r)| Item::pair(l, r)))
        }
        "semi" => pipeline!(left.semi_join(&right, |l| l.key, |r| r.id)),
        "anti" => pipeline!(left.anti_join(&right, |l| l.key, |r| r.id)),
        _ => pipeline!(
            left.cross_join(&shape.items(spark, 0..2, 1))
                .map(|(l, r)| Item::pair(Some(l), Some(r)))
        ),
    }
}

fn run(operator: &str, context: &Context, shape: Shape) -> Result<Answer> {
    let (spark, bytes) = (&context.spark, shape.bytes);
    let rows = shape.items(spark, 0..shape.rows(), PARTITIONS);
    digest(&match operator {
        "aggregate" => pipeline!(rows.group_by(|i| i.key).agg(|key, i| Item {
            id: sum(i.id),
            key,
            text: first(i.text)
        })),
        "distinct" => {
            pipeline!(rows.map(|i| Item { id: 0, key: i.key, text: text(i.key, bytes) }).distinct())
        }
        "sort" => return digest_in_order(&pipeline!(rows.sort_by(|i| i.key))),
        "sort-by-text" => return digest_in_order(&pipeline!(rows.sort_by(|i| i.text))),
        "window" => pipeline!(rows.group_by(|i| i.key).order_by(|i| desc(i.id)).window(|i| Item {
            id: rank() as i64 + sum(i.id % 1000),
            key: max(i.id).range(-1000..=0).unwrap_or(0) + sum(i.id % 1000).rows(0..).unwrap_or(0),
            text: lag(i.text, 1).unwrap_or(i.text),
        })),
        "group-by-key" => {
            let lists = pipeline!(rows.map(|i| (i.key, i)).group_by_key().flat_map(|(_, all)| all));
            return digest(&lists).or_else(|error| match error.kind() {
                ErrorKind::OutOfMemory if shape.skewed => {
                    Ok(Answer::of(vec!["OutOfMemory".to_owned()]))
                }
                _ => Err(error),
            });
        }
        "flat-map-groups" => pipeline!(
            rows.group_by(|i| i.key)
                .order_by(|i| i.id)
                .flat_map_groups(|_, group| group.zip(0..).map(|(i, key)| Item { key, ..i }))
        ),
        "shuffle" => pipeline!(rows.repartition_by(200, |i| i.key)),
        "cache" => {
            rows.cache().count()?;
            rows
        }
        "scan" => context.parquet(&format!("large-groups-{}", shape.name))?,
        "write" => {
            let rows = shape.items(spark, 0..shape.rows(), 2);
            let table = pipeline!(rows.map(|i| row! { folder: i.key % FOLDERS, #[flatten] i }));
            table.write().partition_by(["folder"]).parquet(&context.output)?;
            spark.read().parquet(&context.output)?
        }
        kind => join(kind.trim_end_matches("-join"), &rows, spark, shape),
    })
}

const OPERATORS: &str = "aggregate distinct sort sort-by-text inner-join left-join right-join full-join \
    semi-join anti-join cross-join window group-by-key flat-map-groups shuffle cache scan write";

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(OPERATORS.split(' ').flat_map(|operator| {
        SHAPES.map(|shape| {
            (format!("{operator}-{}", shape.name), move |context: &Context| {
                run(operator, context, shape)
            })
        })
    }))
}
