//! Joins, windows, aggregates and column strings give what DuckDB gives for the same SQL, on seeded
//! tables with null keys, NaN, ties, duplicates, no rows, and sums that overflow.

use std::path::PathBuf;

use serde::Serialize;
use sparkrs::prelude::*;

use crate::setting::{below, output_of, python, session};

const SEEDS: u64 = 16;

#[derive(Debug, Clone, Encoder)]
struct Record {
    id: i64,
    k: Option<i32>,
    f: Option<f64>,
    v: Option<i64>,
    big: i64,
    price: Decimal<9, 2>,
    s: Option<String>,
}

fn table(state: &mut u64, may_overflow: bool) -> Vec<Record> {
    let count = [0, 1, 12, 40, 40][below(state, 5)];
    let mut pick = |bound| below(state, bound);
    let record = |id| Record {
        id,
        k: [None, Some(-1), Some(0), Some(1), Some(1), Some(7)][pick(6)],
        f: [None, Some(f64::NAN), Some(-0.0), Some(0.0), Some(1.5), Some(-2.0)][pick(6)],
        v: [None, Some(-3), Some(0), Some(2), Some(2), Some(9)][pick(6)],
        big: if may_overflow { [i64::MAX, -i64::MAX, 1][pick(3)] } else { pick(50) as i64 },
        price: (dec!(0.25) * (pick(40) as i64 - 10)).round(),
        s: [None, Some(""), Some("a"), Some("ab"), Some("é%")][pick(5)].map(str::to_owned),
    };
    (0..count).map(record).collect()
}

/// A query over the tables `l` and `r` in `folder`, and where our rows are unless they overflowed.
#[derive(Serialize)]
struct Case {
    folder: PathBuf,
    sql: &'static str,
    ours: Option<PathBuf>,
}

struct Cases {
    folder: PathBuf,
    all: Vec<Case>,
}

impl Cases {
    fn add<T: Encoder>(&mut self, sql: &'static str, rows: &Dataset<T>) {
        let path = self.folder.join(format!("ours-{}", self.all.len()));
        let outcome = rows.write().parquet(&path);
        if let Err(error) = &outcome {
            assert!(
                error.kind() == ErrorKind::Overflow || error.to_string().contains("overflow"),
                "{sql}: {error}"
            );
        }
        self.all.push(Case { folder: self.folder.clone(), sql, ours: outcome.ok().map(|()| path) });
    }
}

fn joins(l: &Dataset<Record>, r: &Dataset<Record>, cases: &mut Cases) {
    cases.add(
        "SELECT l.id, r.id FROM l JOIN r ON l.k = r.k",
        &pipeline!(l.join(r, |l| l.k, |r| r.k).map(|(l, r)| (l.id, r.id))),
    );
    cases.add(
        "SELECT l.id, r.s FROM l LEFT JOIN r ON l.f = r.f AND l.id < r.id",
        &pipeline!(
            l.left_join(r, |l| l.f, |r| r.f)
                .on(|l, r| l.id < r.id)
                .map(|(l, r)| (l.id, r.and_then(|r| r.s)))
        ),
    );
    cases.add(
        "SELECT l.id, r.id FROM l RIGHT JOIN r ON l.s = r.s AND l.k = r.k WHERE r.id > 2",
        &pipeline!(
            l.right_join(r, |l| (l.s, l.k), |r| (r.s, r.k))
                .filter(|(_, r)| r.id > 2)
                .map(|(l, r)| (l.map(|l| l.id), r.id))
        ),
    );
    cases.add(
        "SELECT l.price, r.price FROM l FULL JOIN r ON l.v = r.id",
        &pipeline!(
            l.full_join(r, |l| l.v, |r| r.id)
                .map(|(l, r)| (l.map(|l| l.price), r.map(|r| r.price)))
        ),
    );
    cases.add(
        "SELECT id FROM l SEMI JOIN r ON l.f = r.f",
        &pipeline!(l.semi_join(r, |l| l.f, |r| r.f).map(|l| l.id)),
    );
    cases.add(
        "SELECT id FROM l ANTI JOIN r ON l.v = r.v",
        &pipeline!(l.anti_join(r, |l| l.v, |r| r.v).map(|l| l.id)),
    );
    cases.add(
        "SELECT l.k, r.s FROM l CROSS JOIN r",
        &pipeline!(l.cross_join(r).map(|(l, r)| (l.k, r.s))),
    );
    let pairs = |rows: &Dataset<Record>| pipeline!(rows.map(|x| (x.k, x.f)));
    cases.add("SELECT k, f FROM l INTERSECT SELECT k, f FROM r", &pairs(l).intersect(&pairs(r)));
    cases.add("SELECT k, f FROM l EXCEPT SELECT k, f FROM r", &pairs(l).except(&pairs(r)));
}

fn aggregates(l: &Dataset<Record>, cases: &mut Cases) {
    cases.add(
        "SELECT k, count(*), count(v), count(DISTINCT f), sum(v), sum(f), sum(price), avg(v), min(s), max(f) FROM l GROUP BY k",
        &pipeline!(l.group_by(|l| l.k).agg(|k, l| {
            (k, count(), count(l.v), count_distinct(l.f), sum(l.v), sum(l.f), sum(l.price), avg(l.v), min(l.s), max(l.f))
        })),
    );
    cases.add(
        "SELECT f, s, stddev_samp(v), median(v), quantile_cont(id, 0.9), max_by(big, id) FROM l GROUP BY f, s",
        &pipeline!(l.group_by(|l| (l.f, l.s)).agg(|(f, s), l| (f, s, stddev(l.v), median(l.v), percentile(l.id, 0.9), max_by(l.big, l.id)))),
    );
    cases.add(
        "SELECT count(*), min(f), max(price), avg(id) FROM l",
        &pipeline!(l.agg(|l| (count(), min(l.f), max(l.price), avg(l.id)))),
    );
    cases.add(
        "SELECT s, sum(big)::BIGINT FROM l GROUP BY s",
        &pipeline!(l.group_by(|l| l.s).agg(|s, l| (s, sum(l.big)))),
    );
}

fn windows(l: &Dataset<Record>, cases: &mut Cases) {
    cases.add(
        "SELECT id, rank() OVER w, dense_rank() OVER w, sum(v) OVER w, count(s) OVER w FROM l WINDOW w AS (PARTITION BY k ORDER BY f NULLS FIRST)",
        &pipeline!(l.group_by(|l| l.k).order_by(|l| l.f).window(|l| (l.id, rank(), dense_rank(), sum(l.v), count(l.s)))),
    );
    cases.add(
        "SELECT id, row_number() OVER w, ntile(3) OVER w, lag(s, 2) OVER w, lead(id) OVER w, max(f) OVER (w ROWS 2 PRECEDING)
         FROM l WINDOW w AS (PARTITION BY f ORDER BY v DESC NULLS LAST, id)",
        &pipeline!(l.group_by(|l| l.f).order_by(|l| (desc(l.v), l.id)).window(|l| {
            (l.id, row_number(), ntile(3), lag(l.s, 2), lead(l.id, 1), max(l.f).rows(-2..=0))
        })),
    );
    cases.add(
        "SELECT id, sum(id) OVER (PARTITION BY s ORDER BY v NULLS FIRST RANGE BETWEEN 3 PRECEDING AND 2 FOLLOWING) FROM l",
        &pipeline!(l.group_by(|l| l.s).order_by(|l| l.v).window(|l| (l.id, sum(l.id).range(-3..=2)))),
    );
    cases.add(
        "SELECT id, (sum(big) OVER (PARTITION BY k))::BIGINT FROM l",
        &pipeline!(l.group_by(|l| l.k).window(|l| (l.id, sum(l.big)))),
    );
}

/// Each string is given to both engines, and to ours over the struct and over `Row`s.
fn strings(l: &Dataset<Record>, cases: &mut Cases) {
    let rows = l.to_rows();
    macro_rules! conditions {
        ($($condition:tt),*) => {$(
            cases.add(concat!("SELECT id FROM l WHERE ", $condition), &pipeline!(l.filter($condition).select("id")));
            cases.add(concat!("SELECT id FROM l WHERE ", $condition), &pipeline!(rows.filter($condition).select("id")));
        )*};
    }
    macro_rules! values {
        ($($value:tt),*) => {$(
            cases.add(concat!("SELECT id, ", $value, " FROM l"), &pipeline!(l.select("id", $value)));
            cases.add(concat!("SELECT id, ", $value, " FROM l"), &pipeline!(rows.select("id", $value)));
        )*};
    }
    conditions!(
        "f > 1",
        "f = f AND f <= 0",
        "NOT (k = 1 OR v < 2)",
        "v NOT IN (2, 9) OR s IS NULL",
        "price BETWEEN -0.5 AND k",
        "s NOT LIKE 'a%'",
        "s LIKE '_%' AND k != v"
    );
    values!(
        "k * v - id AS x",
        "k > 0 AND v > 0 AS x",
        "f * 2 + k AS x",
        "v % 4 AS x",
        "price / 4 AS x",
        "big + id AS x",
        "big * k AS x"
    );
    cases.add(
        "SELECT k, sum(v), count(DISTINCT s) FROM l GROUP BY k",
        &pipeline!(l.group_by("k").agg("sum(v)", "count(DISTINCT s) AS n")),
    );
}

#[test]
fn seeded_queries_agree_with_duckdb() {
    let (spark, root) = (session(), tempfile::tempdir().unwrap());
    let mut cases = Cases { folder: PathBuf::new(), all: Vec::new() };
    for seed in 0..SEEDS {
        cases.folder = root.path().join(seed.to_string());
        let mut state = seed;
        let [l, r] = ["l", "r"].map(|name| {
            let (rows, path) = (table(&mut state, seed % 3 == 0), cases.folder.join(name));
            spark.parallelize(rows, 1 + below(&mut state, 3)).write().parquet(&path).unwrap();
            spark.read().parquet::<Record>(&path).unwrap()
        });
        joins(&l, &r, &mut cases);
        aggregates(&l, &mut cases);
        windows(&l, &mut cases);
        strings(&l, &mut cases);
    }
    assert!(cases.all.iter().any(|case| case.ours.is_none()), "nothing overflowed");
    let list = root.path().join("cases.json");
    std::fs::write(&list, serde_json::to_vec(&cases.all).unwrap()).unwrap();
    let printed = output_of(python().arg("tests/servers/duckdb_queries.py").arg(list));
    assert_eq!(printed, format!("{} agree\n", cases.all.len()));
}
