//! Column strings follow SQL's rules, alike over row structs and over `Row`s.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::support::{orders, reference_session, seeded, session};

#[derive(Debug, Clone, Copy, PartialEq, Encoder)]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Code(u16);

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Address {
    city: Option<String>,
    floor: i8,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Sample {
    id: i32,
    count: Option<i64>,
    ratio: Option<f64>,
    narrow: f32,
    price: Decimal<9, 2>,
    name: Option<String>,
    day: Date,
    at: Timestamp,
    size: Size,
    code: Code,
    home: Option<Address>,
}

fn samples() -> Vec<Sample> {
    let counts = [Some(1), Some(-7), None, Some(i64::MAX), Some(0)];
    let ratios = [Some(0.5), Some(f64::NAN), None, Some(-0.0), Some(f64::INFINITY)];
    let names = [Some("north"), Some("n_rth"), None, Some("Zürich 100%"), Some("")];
    let sample = |index: usize| Sample {
        id: index as i32,
        count: counts[index],
        ratio: ratios[index],
        narrow: index as f32 / 10.0,
        price: (dec!(0.25) * index as i64).round(),
        name: names[index].map(str::to_owned),
        day: date!("2026-02-27").add_days(index as i32),
        at: timestamp!("2026-03-01 00:00:00").add_seconds(index as i64 - 1),
        size: if index < 2 { Size::Small } else { Size::Large },
        code: Code(index as u16 * 100),
        home: (index != 1).then(|| Address {
            city: (index != 2).then(|| format!("c{index}")),
            floor: index as i8,
        }),
    };
    (0..5).map(sample).collect()
}

/// `rows` in memory in both kinds of session, and in Parquet files that each have few of them.
fn sources<T: Encoder>(rows: Vec<T>) -> (Vec<Dataset<T>>, tempfile::TempDir) {
    let (spark, folder) = (session(), tempfile::tempdir().unwrap());
    let path = folder.path().join("rows");
    let in_memory = spark.parallelize::<T>(rows.clone(), 5);
    in_memory.write().parquet(&path).unwrap();
    (
        vec![
            in_memory,
            spark.read().parquet(&path).unwrap(),
            reference_session().parallelize::<T>(rows, 2),
        ],
        folder,
    )
}

/// Checks the ids of the rows that each condition keeps.
macro_rules! keeps {
    ($sources:expr; $($condition:literal => $ids:expr,)*) => {
        for rows in $sources {$(
            let ids: Vec<i32> = $ids.into_iter().collect();
            assert_eq!(pipeline!(rows.filter($condition).map(|r| r.id).collect()).unwrap(), ids, $condition);
            let by_name = pipeline!(rows.to_rows().filter($condition).select("id").as_typed::<i32>().unwrap().collect());
            assert_eq!(by_name.unwrap(), ids, "by name: {}", $condition);
        )*}
    };
}

#[test]
fn a_null_is_neither_true_nor_false() {
    let (sources, _folder) = sources(samples());
    keeps! { &sources;
        "count < 1" => [1, 4],
        "count <> 1" => [1, 3, 4],
        "NOT (count < 1)" => [0, 3],
        "count < 1 OR id = 2" => [1, 2, 4],
        "NOT (count < 1 AND id = 0)" => [0, 1, 2, 3, 4],
        "NOT (count < 1 OR id = 0)" => [3],
        "count IS NULL" => [2],
        "count % 2 IS NOT NULL" => [0, 1, 3, 4],
        "count IN (0, 1, NULL)" => [0, 4],
        "count NOT IN (0, NULL)" => [],
        "count NOT BETWEEN -7 AND 0" => [0, 3],
        "home.city IS NULL" => [1, 2],
        "home.floor < 3 AND home IS NOT NULL" => [0, 2],
    }
}

#[test]
fn nan_is_the_greatest_number_and_zeros_are_equal() {
    let ((sources, _folder), nan) = (sources(samples()), f64::NAN);
    keeps! { &sources;
        "ratio > 1" => [1, 4],
        "1 >= ratio" => [0, 3],
        "ratio != 0.5" => [1, 3, 4],
        "ratio = 0" => [3],
        "ratio = ratio" => [0, 1, 3, 4],
        "ratio < :nan" => [0, 3, 4],
        "ratio + 1 > 1e308" => [1, 4],
    }
}

#[test]
fn values_of_different_types_compare_by_what_they_mean() {
    let (sources, _folder) = sources(samples());
    let (large, name, missing, day) = (u64::MAX, "north", None::<i32>, date!("2026-03-01"));
    keeps! { &sources;
        "count < :large AND count > 9223372036854775806" => [3],
        "id > 2.5" => [3, 4],
        "narrow > 0.1" => [1, 2, 3, 4],
        "price BETWEEN 0.5 AND 1" => [2, 3, 4],
        "price * 4 = id AND price % 0.5 = 0.25" => [1, 3],
        "id / 2 = 1.5" => [3],
        "name = :name OR name < \"a\"" => [0, 3, 4],
        "id != :missing" => [],
        "day >= '2026-03-01'" => [2, 3, 4],
        "day < '2026-03-01 12:00:00'" => [0, 1, 2],
        "at > :day" => [2, 3, 4],
        "day = DATE '2026-02-28' AND at <= TIMESTAMP '2026-03-01 00:00:00'" => [1],
        "size = 'Large' AND CODE < 400" => [2, 3],
    }
}

#[test]
fn like_matches_whole_texts_by_characters() {
    let (sources, _folder) = sources(samples());
    keeps! { &sources;
        "name LIKE 'n_rth'" => [0, 1],
        r"name LIKE 'n\_%'" => [1],
        r"name LIKE 'Z_r%0\%'" => [3],
        "name NOT LIKE '%rt%'" => [3, 4],
        "name LIKE '%' AND name NOT LIKE 'n%' AND name NOT LIKE '%h'" => [3, 4],
        "name LIKE '%r%h'" => [0, 1],
    }
}

#[test]
fn pushed_comparisons_keep_what_sql_would() {
    let values = || {
        prop_oneof![Just(f64::NAN), Just(f64::INFINITY), Just(-0.0), (-2..3).prop_map(f64::from)]
    };
    let rank = |value: f64| (value.is_nan(), if value.is_nan() { 0.0 } else { value });
    let check = |(ratios, limit): (Vec<Option<f64>>, f64)| {
        let rows =
            (0..).zip(&ratios).map(|(id, &ratio)| Sample { id, ratio, ..samples().remove(0) });
        let ids = |test: fn(&(bool, f64), &(bool, f64)) -> bool| {
            let passes = move |ratio: &Option<f64>| {
                ratio.is_some_and(|ratio| test(&rank(ratio), &rank(limit)))
            };
            (0..).zip(&ratios).filter(move |(_, ratio)| passes(ratio)).map(|(id, _)| id)
        };
        let (sources, _folder) = sources(rows.collect());
        keeps! { &sources;
            "ratio < :limit" => ids(PartialOrd::lt),
            "ratio >= :limit" => ids(PartialOrd::ge),
            "ratio = :limit" => ids(PartialEq::eq),
            ":limit <> ratio" => ids(PartialEq::ne),
        }
        Ok(())
    };
    let cases = (proptest::collection::vec(proptest::option::of(values()), 1..9), values());
    TestRunner::new(seeded(16)).run(&cases, check).unwrap();
}

#[test]
fn strings_prune_columns_and_skip_row_groups_as_closures_do() {
    let (sources, folder) = sources(orders(1000));
    let (stored, spark) = (&sources[1], sources[1].session());
    let by_name = spark.read().parquet::<Row>(folder.path().join("rows")).unwrap();
    let scan = |plan: String| plan.split("== As it runs ==").nth(1).unwrap().to_owned();
    let typed = pipeline!(
        stored.select("order_id", "amount", "region").filter("order_id >= 900").select("region")
    );
    let named = pipeline!(
        by_name.select("order_id", "amount", "region").filter("order_id >= 900").select("region")
    );
    let closures = pipeline!(stored.filter(|o| o.order_id >= 900).map(|o| o.region));
    assert_eq!(closures.collect().unwrap().len(), 100);
    let effort = || (spark.last_job().bytes_read, spark.last_job().row_groups_skipped);
    let (read, skipped) = effort();
    assert_eq!(skipped, 4);
    assert_eq!(typed.collect().unwrap().len(), 100);
    assert_eq!(effort(), (read, skipped));
    assert_eq!(named.collect().unwrap().len(), 100);
    assert_eq!(effort(), (read, skipped));
    for plan in [scan(typed.explain_string()), scan(named.explain_string())] {
        assert!(plan.contains("order_id >= 900") && !plan.contains("amount"), "{plan}");
    }
}

/// Checks the table that each chain shows, over row structs and over `Row`s.
macro_rules! shows {
    ($([$($chain:tt)*] => $lines:expr,)*) => {
        for spark in [session(), reference_session()] {
            let rows = spark.parallelize(samples(), 2);
            $(
                let (typed, by_name) = (pipeline!(rows $($chain)*), pipeline!(rows.to_rows() $($chain)*));
                let table = typed.show_string(9, false).unwrap();
                let cells = |line: &str| line.split('|').map(str::trim).collect::<Vec<_>>().join("|");
                assert_eq!(table.lines().filter(|line| line.starts_with('|')).map(cells).collect::<Vec<_>>(), $lines);
                assert_eq!(by_name.show_string(9, false).unwrap(), table);
                assert_eq!(by_name.schema().tree_string(), typed.schema().tree_string());
            )*
        }
    };
}

#[test]
fn results_have_sparks_column_names() {
    shows! {
        [.filter("id < 3").select("home.city", "id * 2", "price + 1 AS `Gross Price`", "count > 0 AS positive", "'x' AS type")] =>
            ["|city|(id * 2)|Gross Price|positive|type|", "|c0|0|1.00|true|x|", "|NULL|2|1.25|false|x|", "|NULL|4|1.50|NULL|x|"],
        [.group_by("size").count().sort_by("count DESC")] => ["|size|count|", "|Large|3|", "|Small|2|"],
        [.group_by("size").sum("id", "price").filter("sum(id) > 1")] => ["|size|sum(id)|sum(price)|", "|Large|9|2.25|"],
        [.group_by("size", "id > 2 AS late").max("ratio").sort_by("late", "`max(ratio)` DESC NULLS FIRST")] =>
            ["|size|late|max(ratio)|", "|Large|false|NULL|", "|Small|false|NaN|", "|Large|true|Infinity|"],
        [.group_by("size").agg("sum(id) / count(*) AS mean", "count(name)", "count(DISTINCT size)", "max_by(name, id) AS last", "size = 'Small' AS small").sort_by("mean")] =>
            ["|size|mean|count(name)|count(DISTINCT size)|last|small|", "|Small|0.5|2|1|n_rth|true|", "|Large|3.0|2|1||false|"],
        [.agg("count(*)", "min(home.floor)", "avg(id)", "percentile(id, 0.25) AS q", "collect_list(name) AS names")] =>
            ["|count(1)|min(home.floor)|avg(id)|q|names|", "|5|0|2.0|1.0|[north, n_rth, Zürich 100%, ]|"],
        [.filter("id > 9").select("count(*) AS n", "max(day) AS last", "sum(count) AS total")] => ["|n|last|total|", "|0|NULL|NULL|"],
    }
}

#[test]
fn results_are_rows_that_closures_can_use() {
    let rows = session().parallelize(orders(6), 2);
    let totals = pipeline!(
        rows.filter(|o| o.order_id % 6 != 5).group_by("region").sum("amount").sort_by("region")
    );
    let totals = pipeline!(totals.map(|r| (r.region, r.sum_amount)).collect()).unwrap();
    assert_eq!(
        totals,
        [("east".into(), 74.0), ("north".into(), 111.0), ("south".to_owned(), 185.0)]
    );
    let largest =
        pipeline!(rows.group_by(|o| o.order_id % 2).max("amount").sort_by("_2 DESC").collect());
    assert_eq!(largest.unwrap(), [(1, 185.0), (0, 148.0)]);
    let sizes = pipeline!(
        rows.group_by("status").agg(|status, _| (status, count())).filter("_2 > 2").single()
    );
    assert_eq!(sizes.unwrap(), ("paid".to_owned(), 4));
    let sizes = pipeline!(
        rows.to_rows()
            .group_by("status")
            .agg(|key, _| (key.to_string(), count()))
            .filter("_2 > 2")
            .single()
    );
    assert_eq!(sizes.unwrap(), ("[paid]".to_owned(), 4));
}

#[test]
fn bare_values_and_computed_rows_have_their_columns_found_by_name() {
    let spark = session();
    assert_eq!(
        pipeline!(spark.range(0..9).filter("id % 4 = 0").sort_by("id DESC").collect()).unwrap(),
        [8, 4, 0]
    );
    assert_eq!(
        pipeline!(spark.create_dataset(["a", "b"]).filter("value > 'a'").collect()).unwrap(),
        ["b"]
    );
    let widened = pipeline!(
        spark
            .range(0..9)
            .to_rows()
            .try_map(|row| Ok(row.get::<i64>(0).map(|id| row.with("square", id * id))?))
    );
    let found =
        pipeline!(widened.filter("square > 60").select("square - id AS gap").single()).unwrap();
    assert_eq!(found.get::<i64>("gap").unwrap(), 56);
    let error = pipeline!(widened.sort_by("square").count()).unwrap_err().to_string();
    assert!(error.contains("as_typed"), "{error}");
}

#[test]
fn arithmetic_is_exact_or_fails_the_job() {
    let rows = session().parallelize(samples(), 1);
    macro_rules! fails {
        ($($column:literal => $cause:literal,)*) => {$(
            let errors = [pipeline!(rows.select($column).show_string(9, true)), pipeline!(rows.to_rows().select($column).show_string(9, true))];
            for error in errors.map(|result| result.unwrap_err().to_string()) {
                assert!(error.contains($cause) && error.contains("in `select` at"), "{error}");
            }
        )*};
    }
    fails! {
        "count + 1" => "overflows 64 bits",
        "1 / id" => "division by zero",
        "price * count * count * count" => "overflows 38 digits",
    }
    let widened =
        pipeline!(rows.filter("id <> 0 AND 4 / id = 1").select("2147483647 + id AS sum").single());
    assert_eq!(widened.unwrap().sum, 2_147_483_651);
}

#[test]
fn mistakes_over_rows_name_their_cause_and_place() {
    let rows = session().parallelize(samples(), 1).to_rows();
    let failures = [
        (pipeline!(rows.select("prise").count()), "did you mean \"price\""),
        (pipeline!(rows.filter("name > 1").count()), "given string and long"),
        (pipeline!(rows.filter("id + 1").count()), "needs a condition"),
        (pipeline!(rows.group_by("size").sum("name").count()), "`sum` needs numbers"),
        (pipeline!(rows.group_by("sise").count().count()), "did you mean \"size\""),
    ];
    for (result, cause) in failures {
        let error = result.unwrap_err();
        assert!(
            error.to_string().contains(cause) && error.to_string().contains(file!()),
            "{error}"
        );
        assert_eq!(error.kind(), ErrorKind::Schema);
    }
}

#[test]
fn expressions_over_rows_give_what_they_give_over_structs() {
    let value = || prop::option::of(-3..4_i32);
    let rows = prop::collection::vec((value(), value(), value(), 0..3_usize), 1..30);
    let outcome = TestRunner::new(seeded(30)).run(&rows, |rows| {
        let rows = rows.into_iter().map(|(a, b, c, text)| {
            let float = c.map(|c| if c == 3 { f64::NAN } else { f64::from(c) / 2.0 });
            (a, b.map(i64::from), float, ["ab", "ba", ""][text].to_owned())
        });
        macro_rules! same {
            ($rows:ident: $($value:literal,)*) => {$(
                let typed = pipeline!($rows.select($value).show_string(30, false)).unwrap();
                assert_eq!(pipeline!($rows.to_rows().select($value).show_string(30, false)).unwrap(), typed);
            )*};
        }
        let (sources, _folder) = sources(rows.collect());
for rows in sources {
            same!(rows:
                "_1 * _2 - 1 AS value",
                "_3 * _1 + 0.5 AS value",
                "_2 / 4 AS value",
                "_1 < _2 OR _3 >= _2 AS value",
                "NOT (_1 = 1 AND _3 <> _3) AS value",
                "_1 <> 0 AND _2 / _1 > 1 AS value",
                "(_1 + _2) IS NULL OR _4 LIKE '%a' AND _4 > 'b' AS value",
            );
        }
        Ok(())
    });
    outcome.unwrap();
}
