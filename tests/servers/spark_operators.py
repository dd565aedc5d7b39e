"""Runs the chains of spark_operators.rs on Apache Spark, and writes each one's partitions."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from pyspark import RDD, SparkConf, SparkContext

Pair = tuple[int, int]


def source(spark: SparkContext, n: int) -> RDD[Pair]:
    return spark.parallelize(range(n * 9 % 40), n % 4 + 1).map(lambda x: (x * n % 7, x % 5))


def apply(rows: RDD[Pair], name: str, n: int) -> RDD[Pair]:
    spark, parts = rows.context, n % 4 + 1
    other = source(spark, n)
    operators: dict[str, Callable[[], RDD[Pair]]] = {
        "map": lambda: rows.map(lambda r: ((r[1] + n) % 7, (r[0] * n + r[1]) % 11)),
        "filter": lambda: rows.filter(lambda r: r[0] < n if n % 2 == 0 else sum(r) % 3 != n % 3),
        "flat_map": lambda: rows.flatMap(lambda r: [(r[0], r[1] + i) for i in range((r[1] + n) % 3)]),
        "filter_map": lambda: rows.flatMap(lambda r: [(r[1] % 7, r[0])] * (r[1] != n % 5)),
        "map_values": lambda: rows.mapValues(lambda v: v * n % 13),
        "key_by": lambda: rows.values().keyBy(lambda v: v % n),
        "map_partitions_with_index": lambda: rows.mapPartitionsWithIndex(
            lambda index, part: ((k, v + index) for k, v in islice(part, 1, None))
        ),
        "zip_with_index": lambda: rows.zipWithIndex().map(lambda r: (r[0][0], r[1])),
        "union": lambda: rows.union(other),
        "coalesce": lambda: rows.coalesce(parts),
        "repartition": lambda: rows.repartition(parts),
        "partition_with": lambda: rows.map(lambda r: r).partitionBy(parts, lambda k: k),
        "sort_by": lambda: rows.sortBy(lambda r: (-r[1], r[0]), numPartitions=2),
        "sort_within_partitions": lambda: rows.mapPartitions(sorted),
        "limit": lambda: spark.parallelize(rows.take(n), 1),
        "cache": rows.cache,
        "reduce_by_key": lambda: rows.reduceByKey(lambda a, b: (a + b) % 17, 2),
        "aggregate_by_key": lambda: rows.aggregateByKey(0, lambda odd, v: odd + v % 2, lambda a, b: a + b, 2),
        "group_by_key": lambda: rows.groupByKey(2).mapValues(lambda vs: sum(vs) + len(list(vs))),
        "distinct": lambda: rows.distinct(2),
        "intersect": lambda: rows.intersection(other),
        "except": lambda: rows.subtract(other, 2).distinct(2),
        "join_by_key": lambda: rows.join(other, 2).mapValues(lambda v: v[0] * 5 + v[1]),
        "cogroup": lambda: rows.cogroup(other, 2).mapValues(lambda v: len(v[0]) * 50 + len(v[1])),
    }
    return operators[name]()


def main(chains: Path, results: Path) -> None:
    settings = SparkConf().setMaster("local[6]").setAppName("operators")
    settings.set("spark.ui.enabled", "false").set("spark.driver.host", "127.0.0.1")
    settings.set("spark.driver.bindAddress", "127.0.0.1")
    with SparkContext(conf=settings) as spark:

        def run(chain: tuple[int, list[tuple[str, int]]]) -> list[list[Pair]]:
            rows = source(spark, chain[0])
            for name, n in chain[1]:
                rows = apply(rows, name, n)
            return rows.glom().collect()

        # A task mostly waits for its Python worker, so several jobs keep the cores busy.
        with ThreadPoolExecutor(4) as jobs:
            results.write_text(json.dumps(list(jobs.map(run, json.loads(chains.read_text())))))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
