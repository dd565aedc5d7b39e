//! Closures that get columns from a `Row` are optimised as those over a struct are.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::revenue::write_row_groups;
use crate::samples::{Samples, assert_fails};
use crate::support::{each, local_session, orders, reference_session, seeded, session};

#[derive(Debug, Clone, Encoder)]
struct Sale {
    id: i64,
    shop: i16,
    kind: Option<String>,
    price: Option<f64>,
    weight: f32,
    day: Date,
}

fn sales() -> impl Strategy<Value = Vec<Sale>> {
    let kind = prop::option::weighted(0.9, "[ab]");
    let price =
        prop::option::weighted(0.9, prop::sample::select(vec![f64::NAN, -0.0, 0.1, 2.0, 7.5]));
    let sale =
        (0..300_i64, 0..4_i16, kind, price, 0..3_u8).prop_map(|(id, shop, kind, price, n)| Sale {
            id,
            shop,
            kind,
            price,
            weight: f32::from(n) / 10.0,
            day: date!("2026-03-01").add_days(n),
        });
    prop::collection::vec(sale, 1..120)
}

fn results(rows: &Dataset<Row>) -> Vec<String> {
    let (least, full) = (100, &pipeline!(rows.filter("kind IS NOT NULL AND price IS NOT NULL")));
    let of_all = each! { rows:
        [.filter(|r| r.get::<i64>("id").unwrap() > least && r.get::<i64>("shop").unwrap() != 2).collect()]
        [.filter(|r| r.get::<Option<f64>>("price").unwrap() < Some(2.0) && r.get::<Date>(5).unwrap() > date!("2026-03-01")).count()]
        [.filter(|r| r.get::<Option<f64>>("price").expect("a price") != Some(0.1)).select("id").collect()]
        [.filter(|r| r.get::<f32>("weight").unwrap() == 0.1).count()]
        [.filter(|r| r.get::<f64>("weight").unwrap() == 0.1).count()]
        [.filter(|r| r.get::<f64>("shop").unwrap() > 1.5).count()]
        [.filter(|r| r.get::<f64>("price").unwrap_or(9.0) > 3.0).map(|r| r.len()).collect()]
        [.map(|r| (r.get::<i8>("id").ok(), r.get::<Option<String>>("kind").unwrap(), r.get::<usize>(1).unwrap())).collect()]
        [.map(|r| (r.get::<i64>("ID").unwrap(), r.get::<i64>("none").unwrap_err().to_string())).take(1)]
        [.map(|r| r.get::<String>("kind").map_err(|error| error.to_string()).err()).collect()]
        [.sort_by(|r| (r.get::<i16>("shop").unwrap(), r.get::<i64>("id").unwrap())).map(|r| r.get::<Date>("day").unwrap()).collect()]
        [.distinct_by(|r| r.get::<i16>("shop").unwrap()).map(|r| r.get::<i64>("id").unwrap()).sort_by(|id| id).collect()]
        [.group_by(|r| r.get::<i16>("shop").unwrap()).order_by(|r| r.get::<i64>("id").unwrap()).window(|r| (r.get::<i64>("id").unwrap(), sum(r.get::<i64>(1).unwrap()))).sort_by(|pair| pair).collect()]
        [.left_join(full, |a| a.get::<i64>("id").unwrap(), |b| b.get::<i64>("shop").unwrap()).on(|a, b| a.get::<i16>("shop").unwrap_or(0) > 0 && b.get::<f64>("price").unwrap() > 1.0).map(|(a, b)| (a.get::<Date>("day").unwrap(), b.map(|b| b.get::<String>("kind").unwrap()))).sort_by(|pair| pair).collect()]
    };
    let of_full = each! { full:
        [.filter(|r| r.get::<f64>("price").unwrap() >= 0.1 && r.get::<String>("kind").unwrap() == "a").collect()]
        [.group_by(|r| r.get::<String>("kind").unwrap()).agg(|kind, r| (kind, max(r.get::<f64>("price").unwrap()))).sort_by(|g| g.0).collect()]
        [.try_map(|r| Ok(r.get::<String>("kind")?.len() as i64 + r.get::<i64>("id")?)).sum()]
    };
    [of_all, of_full].concat()
}

#[test]
fn they_give_what_they_give_on_whole_rows() {
    let (samples, spark, reference) = (Samples::new(), session(), reference_session());
    let outcome = TestRunner::new(seeded(24)).run(&sales(), |rows| {
        let path = samples.path("sales.parquet");
        write_row_groups(&rows, &path, 50);
        let expected = results(&reference.read().parquet(&path).unwrap());
        for rows in [spark.read().parquet(&path).unwrap(), spark.parallelize(rows, 2).to_rows()] {
            results(&rows)
                .iter()
                .zip(&expected)
                .for_each(|(found, expected)| assert_eq!(found, expected));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn they_skip_columns_and_row_groups() -> sparkrs::Result<()> {
    let samples = Samples::new();
    write_row_groups(&orders(100), &samples.path("orders.parquet"), 10);
    let rows = samples.spark.read().parquet::<Row>(samples.path("orders.parquet"))?;
    let late = pipeline!(
        rows.filter(|r| r.get::<i64>("order_id").unwrap() >= 98)
            .map(|r| r.get::<String>("region").unwrap())
    );
    assert!(
        late.explain_string().contains("columns: order_id, region (2 of 5)"),
        "{}",
        late.explain_string()
    );
    assert_eq!(late.collect()?, ["east", "north"]);
    assert_eq!(samples.spark.last_job().row_groups_skipped, 9);
    Ok(())
}

#[test]
fn an_unwrapped_null_panics_though_a_later_term_would_drop_its_row() {
    let rows = session().create_dataset([(Some(5), 1), (None, 2)]).to_rows();
    let kept = pipeline!(
        rows.filter(|r| r.get::<i32>("_1").unwrap() > 3 && r.get::<i32>("_2").unwrap() == 1)
            .count()
    );
    assert_fails(kept, &["`Option`"]);
}

#[test]
fn a_structs_own_get_may_read_any_field() -> sparkrs::Result<()> {
    #[derive(Clone, Encoder)]
    struct Crossed {
        a: i64,
        b: i64,
    }
    impl Crossed {
        fn get<T: From<i64>>(&self, name: &str) -> Option<T> {
            Some(if name == "a" { self.b } else { self.a }.into())
        }
    }
    let rows = session().create_dataset([Crossed { a: 1, b: 20 }]);
    assert_eq!(
        pipeline!(
            rows.filter(|r| r.get::<i64>("a").unwrap() > 5).map(|r| r.get::<i64>("b")).collect()
        )?,
        [Some(1)]
    );
    Ok(())
}

#[test]
fn numbers_are_got_as_they_are_converted() -> sparkrs::Result<()> {
    let numbers = [i64::MIN, -129, -1, 0, 127, 40_000, 1 << 31, 1 << 32];
    let rows =
        session().create_dataset(numbers.map(|n| (n, n as i32, n as i8, n as f32))).to_rows();
    for row in rows.collect()? {
        macro_rules! same {
            ($($type:ty),*) => {$(
                for column in ["_1", "_2", "_3", "_4"] {
                    // A value that was added to a row is converted as a file's is.
                    let added = match column {
                        "_1" => row.clone().with("own", row.get::<i64>(column)?),
                        "_2" => row.clone().with("own", row.get::<i32>(column)?),
                        "_3" => row.clone().with("own", row.get::<i8>(column)?),
                        _ => row.clone().with("own", row.get::<f32>(column)?),
                    };
                    assert_eq!(row.get::<$type>(column).ok(), added.get::<$type>("own").ok(), "{column} of {row}");
                }
            )*};
        }
        same!(i8, i16, i32, i64, u32, u64, usize, f32, f64);
    }
    Ok(())
}

#[test]
fn a_users_type_with_a_known_name_may_have_effects() -> sparkrs::Result<()> {
    static SHOWN: AtomicUsize = AtomicUsize::new(0);
    #[derive(Clone, Encoder)]
    struct Date(sparkrs::Date);
    impl fmt::Display for Date {
        fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            SHOWN.fetch_add(1, Ordering::Relaxed);
            self.0.fmt(out)
        }
    }
    let rows = local_session().parallelize([(date!("2026-03-01"),); 100], 1).to_rows();
    pipeline!(rows.map(|r| r.get::<Date>("_1").unwrap().to_string()).collect())?;
    assert_eq!(SHOWN.load(Ordering::Relaxed), 100);
    Ok(())
}
