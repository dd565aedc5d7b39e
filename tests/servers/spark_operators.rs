//! Random chains of operators give the same rows here and on Apache Spark, and the same partitions
//! where Spark defines them.

use serde::Serialize;
use sparkrs::prelude::*;

use crate::setting::{below, output_of, python, session};

const CHAINS: u64 = 200;

type Pairs = Dataset<(i64, i64)>;

/// How much of the rows' arrangement both engines define.
#[derive(Clone, Copy)]
struct Defined {
    /// The number of partitions.
    count: bool,
    /// Which rows each partition has.
    members: bool,
    /// The order of all rows.
    order: bool,
    /// No partition prefers a host, which would steer Spark's `coalesce`.
    placeless: bool,
}

const NOTHING: Defined = Defined { count: false, members: false, order: false, placeless: false };

/// An operator's name, and a small number that selects its closure or is its argument.
#[derive(Clone, Copy, Debug, Serialize)]
struct Step(&'static str, i64);

const OPERATORS: [&str; 24] = [
    "map",
    "filter",
    "flat_map",
    "filter_map",
    "map_values",
    "key_by",
    "map_partitions_with_index",
    "zip_with_index",
    "union",
    "coalesce",
    "repartition",
    "partition_with",
    "sort_by",
    "sort_within_partitions",
    "limit",
    "cache",
    "reduce_by_key",
    "aggregate_by_key",
    "group_by_key",
    "distinct",
    "intersect",
    "except",
    "join_by_key",
    "cogroup",
];

fn source(spark: &Session, n: i64) -> Pairs {
    pipeline!(spark.parallelize(0..n * 9 % 40, n as usize % 4 + 1).map(|x| (x * n % 7, x % 5)))
}

/// The step's result, unless that would depend on something that is not defined.
fn apply(rows: &Pairs, was: Defined, Step(name, n): Step) -> Option<(Pairs, Defined)> {
    let (other, parts) = (source(rows.session(), n), n as usize % 4 + 1);
    let exact = was.members && was.order;
    Some(match name {
        "map" => (pipeline!(rows.map(|(k, v)| ((v + n) % 7, (k * n + v) % 11))), was),
        "filter" if n % 2 == 0 => (pipeline!(rows.filter(|(k, _)| *k < n)), was),
        "filter" => (pipeline!(rows.filter(|(k, v)| (k + v) % 3 != n % 3)), was),
        "flat_map" => {
            (pipeline!(rows.flat_map(|(k, v)| (0..(v + n) % 3).map(move |i| (k, v + i)))), was)
        }
        "filter_map" => {
            (pipeline!(rows.filter_map(|(k, v)| (v != n % 5).then_some((v % 7, k)))), was)
        }
        "map_values" => (pipeline!(rows.map_values(|v| v * n % 13)), was),
        "key_by" => (pipeline!(rows.values().key_by(|v| v % n)), was),
        "map_partitions_with_index" if exact => (
            pipeline!(rows.map_partitions_with_index(|index, rows| {
                rows.skip(1).map(move |(k, v)| (k, v + index as i64))
            })),
            was,
        ),
        "zip_with_index" if was.order => {
            (pipeline!(rows.zip_with_index().map(|((k, _), index)| (k, index as i64))), was)
        }
        "union" => (rows.union(&other), was),
        "coalesce" if was.placeless => (rows.coalesce(parts), was),
        "coalesce" => (rows.coalesce(parts), Defined { count: was.count, ..NOTHING }),
        "repartition" => (rows.repartition(parts), Defined { count: true, ..NOTHING }),
        "partition_with" => (
            pipeline!(rows.partition_with(parts, |(k, _)| *k as usize % parts)),
            Defined { count: true, members: true, ..NOTHING },
        ),
        "sort_by" => {
            (pipeline!(rows.sort_by(|(k, v)| (desc(v), k))), Defined { order: true, ..NOTHING })
        }
        "sort_within_partitions" if was.members => {
            (pipeline!(rows.sort_within_partitions(|row| row)), Defined { order: true, ..was })
        }
        "limit" if was.order => (
            rows.limit(n as usize),
            Defined { count: true, members: true, order: true, placeless: true },
        ),
        "cache" => (rows.cache(), Defined { placeless: false, ..was }),
        "reduce_by_key" => (pipeline!(rows.reduce_by_key(|a, b| (a + b) % 17)), NOTHING),
        "aggregate_by_key" => {
            (pipeline!(rows.aggregate_by_key(0, |odd, v| odd + v % 2, |a, b| a + b)), NOTHING)
        }
        "group_by_key" => (
            pipeline!(
                rows.group_by_key().map_values(|all| all.iter().sum::<i64>() + all.len() as i64)
            ),
            NOTHING,
        ),
        "distinct" => (rows.distinct(), NOTHING),
        "intersect" => (rows.intersect(&other), NOTHING),
        "except" => (rows.except(&other), NOTHING),
        "join_by_key" => {
            (pipeline!(rows.join_by_key(&other).map_values(|(a, b)| a * 5 + b)), NOTHING)
        }
        "cogroup" => (
            pipeline!(rows.cogroup(&other).map_values(|(a, b)| (a.len() * 50 + b.len()) as i64)),
            NOTHING,
        ),
        _ => return None,
    })
}

/// A source's number and up to six steps, with our result.
fn chain(spark: &Session, seed: u64) -> ((i64, Vec<Step>), Pairs, Defined) {
    let mut state = seed;
    let mut below = |bound| below(&mut state, bound);
    let first = below(12) as i64 + 1;
    let (mut rows, mut steps) = (source(spark, first), Vec::new());
    let mut defined = Defined { count: true, members: true, order: true, placeless: true };
    for _ in 0..2 + below(5) {
        // Shuffles come last in the list, and are picked less often, as each forgets the arrangement.
        let choices = if below(2) == 0 { 16 } else { OPERATORS.len() };
        let step = Step(OPERATORS[below(choices)], below(8) as i64 + 1);
        if let Some(next) = apply(&rows, defined, step) {
            (rows, defined) = next;
            steps.push(step);
        }
    }
    ((first, steps), rows, defined)
}

/// The partitions without what is not defined.
fn comparable(
    mut partitions: Vec<Vec<(i64, i64)>>,
    defined: Defined,
) -> (Option<usize>, Vec<Vec<(i64, i64)>>) {
    let count = defined.count.then_some(partitions.len());
    if !defined.members {
        partitions = vec![partitions.concat()];
    }
    if !defined.order {
        partitions.iter_mut().for_each(|rows| rows.sort_unstable());
    }
    (count, partitions)
}

#[test]
fn random_chains_agree_with_spark() {
    let (spark, folder) = (session(), tempfile::tempdir().unwrap());
    let chains = Vec::from_iter((0..CHAINS).map(|seed| chain(&spark, seed)));
    let descriptions = Vec::from_iter(chains.iter().map(|(description, ..)| description));
    for name in OPERATORS {
        assert!(
            descriptions.iter().any(|(_, steps)| steps.iter().any(|step| step.0 == name)),
            "no chain has {name}"
        );
    }
    let (input, output) = (folder.path().join("chains.json"), folder.path().join("results.json"));
    std::fs::write(&input, serde_json::to_vec(&descriptions).unwrap()).unwrap();
    output_of(python().arg("tests/servers/spark_operators.py").arg(&input).arg(&output));

    let theirs: Vec<Vec<Vec<(i64, i64)>>> =
        serde_json::from_slice(&std::fs::read(output).unwrap()).unwrap();
    assert_eq!(theirs.len(), chains.len());
    for ((description, rows, defined), theirs) in chains.iter().zip(theirs) {
        let ours = rows.glom().collect().unwrap();
        assert_eq!(ours.len(), rows.num_partitions(), "{description:?}");
        assert_eq!(comparable(ours, *defined), comparable(theirs, *defined), "{description:?}");
    }
}
