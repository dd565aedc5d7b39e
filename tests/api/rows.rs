//! Rows of every supported type keep their values, and have the schemas that Spark would print.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Debug;

use proptest::collection::{btree_map, btree_set, hash_map, hash_set, vec};
use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde::{Deserialize, Serialize};
use sparkrs::prelude::*;

use crate::support::{seeded, session};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Encoder)]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Id(Option<u32>);

#[derive(Debug, Clone, PartialEq, Encoder, Serialize, Deserialize)]
#[encoder(serde)]
enum Shape {
    Point,
    Circle(i64),
    Path { steps: Vec<Option<i8>> },
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Labelled<T, const N: usize> {
    label: String,
    values: [T; N],
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Declared {
    size: Option<Size>,
    id: Option<Id>,
    shape: Shape,
    #[encoder(flatten)]
    inner: Labelled<Option<i16>, 2>,
    #[encoder(serde)]
    letter: Option<char>,
    sizes: BTreeMap<Size, Vec<Option<Labelled<bool, 1>>>>,
}

/// A way for rows to leave their Rust type and come back.
#[derive(Clone, Copy, Debug)]
enum Trip {
    Shuffle,
    Arrow,
    Parquet,
}

const EVERY_TRIP: &[Trip] = &[Trip::Shuffle, Trip::Arrow, Trip::Parquet];

fn after<T: Encoder>(trip: Trip, spark: &Session, rows: &[T]) -> sparkrs::Result<Vec<T>> {
    let numbered = spark.parallelize::<(usize, T)>(rows.iter().cloned().enumerate(), 3);
    let folder = tempfile::tempdir()?;
    let back = match trip {
        Trip::Shuffle => numbered.repartition(4),
        Trip::Arrow => spark.from_arrow(numbered.collect_arrow()?)?,
        Trip::Parquet => {
            numbered.write().parquet(folder.path().join("rows"))?;
            spark.read().parquet(folder.path().join("rows"))?
        }
    };
    pipeline!(back.sort_by(|row| row.0).map(|row| row.1).collect())
}

/// Checks that rows from `values` come back from each of `trips` as they went, by `key`.
fn survive_by<T: Encoder + Debug, K: PartialEq + Debug>(
    trips: &[Trip],
    values: impl Strategy<Value = T>,
    key: impl Fn(&T) -> K,
) {
    let (spark, keys) = (session(), |rows: &[T]| Vec::from_iter(rows.iter().map(&key)));
    let check = |rows: Vec<T>| {
        for &trip in trips {
            prop_assert_eq!(keys(&after(trip, &spark, &rows)?), keys(&rows), "{:?}", trip);
        }
        Ok(())
    };
    TestRunner::new(seeded(16)).run(&vec(values, 0..40), check).unwrap();
}

fn survive<T: Encoder + Debug + PartialEq>(values: impl Strategy<Value = T>) {
    survive_by(EVERY_TRIP, values, T::clone);
}

#[test]
fn numbers_text_and_bytes_survive_a_shuffle_arrow_and_parquet() {
    // Other engines get these as signed numbers, so the larger half is an error there.
    let counts = (0..=i64::MAX as u64, 0..=isize::MAX as usize);
    survive((any::<(bool, i8, i16, i32, i64, u8, u16, u32)>(), counts));
    survive(any::<(String, Vec<u8>, Option<String>, Option<Vec<u8>>)>());
    let floats = (proptest::num::f32::ANY, of(proptest::num::f64::ANY));
    survive_by(EVERY_TRIP, floats, |(narrow, wide)| (narrow.to_bits(), wide.map(f64::to_bits)));
}

fn digits(count: u32) -> std::ops::Range<i128> {
    1 - 10_i128.pow(count)..10_i128.pow(count)
}

#[test]
fn dates_and_decimals_survive_a_shuffle_arrow_and_parquet() {
    let values = (
        (-719_162..2_932_896).prop_map(Date::from_days),
        of((-(1_i64 << 55)..1 << 57).prop_map(Timestamp::from_micros)),
        digits(18).prop_map(Decimal::<18, 2>::from_unscaled_unchecked),
        of(digits(38).prop_map(Decimal::<38, 10>::from_unscaled_unchecked)),
    );
    survive(values);
}

#[test]
fn collections_survive_a_shuffle_arrow_and_parquet() {
    let text = || "[a-zé]{0,3}";
    let values = (
        vec(vec(of(any::<i32>()), 0..3), 0..3),
        of(any::<[u8; 3]>()),
        hash_set(text(), 0..4),
        btree_set(any::<u8>(), 0..4),
        of(hash_map(text(), of(vec(any::<u8>(), 0..3)), 0..3)),
        btree_map(any::<(i8, bool)>(), text(), 0..3),
    );
    survive::<(_, _, HashSet<_>, BTreeSet<_>, Option<HashMap<_, _>>, _)>(values);
}

#[test]
fn what_files_cannot_hold_survives_a_shuffle() {
    let nested = any::<(Option<Option<String>>, Option<(Option<i64>, Option<()>)>)>();
    survive_by(&[Trip::Shuffle], (nested, any::<(u64, usize, ())>()), Clone::clone);
    let exact =
        (digits(38), 0..=38_u8).prop_map(|(digits, scale)| Dec::from_unscaled(digits, scale));
    survive_by(&[Trip::Shuffle], exact, |number| (*number, number.scale()));
}

#[test]
fn derived_types_survive_a_shuffle_arrow_and_parquet() {
    fn labelled<T: Arbitrary, const N: usize>() -> impl Strategy<Value = Labelled<T, N>> {
        any::<(String, [T; N])>().prop_map(|(label, values)| Labelled { label, values })
    }
    let size = || prop_oneof![Just(Size::Small), Just(Size::Large)];
    let shape = prop_oneof![
        Just(Shape::Point),
        any::<i64>().prop_map(Shape::Circle),
        vec(any::<Option<i8>>(), 0..3).prop_map(|steps| Shape::Path { steps })
    ];
    let sizes = btree_map(size(), vec(of(labelled()), 0..3), 0..2);
    let parts = (
        of(size()),
        of(any::<Option<u32>>().prop_map(Id)),
        shape,
        labelled(),
        any::<Option<char>>(),
        sizes,
    );
    survive(parts.prop_map(|(size, id, shape, inner, letter, sizes)| Declared {
        size,
        id,
        shape,
        inner,
        letter,
        sizes,
    }));
}

#[test]
fn attributes_shape_the_schema() {
    #[derive(Clone, Encoder)]
    #[encoder(rename_all = "camelCase")]
    struct Parcel {
        parcel_id: u32,
        #[encoder(rename = "Size")]
        size: Option<Size>,
        #[encoder(skip)]
        _cache: Vec<u8>,
        #[encoder(flatten)]
        contents: Labelled<Decimal<9, 2>, 2>,
        r#type: Shape,
    }
    let expected = "root
 |-- parcelId: long (nullable = false)
 |-- Size: string (nullable = true)
 |-- label: string (nullable = false)
 |-- values: array (nullable = false)
 |    |-- element: decimal(9,2) (containsNull = false)
 |-- type: binary (nullable = false)
";
    assert_eq!(Parcel::schema().tree_string(), expected);
}

#[test]
fn a_serde_field_that_would_come_back_changed_fails_the_job() {
    #[derive(Debug, Clone, Encoder)]
    struct Event {
        #[encoder(serde)]
        body: Option<serde_json::Value>,
    }
    let events =
        pipeline!(session().range(0..1).map(|_| Event { body: Some(serde_json::Value::Null) }));
    let error = events.collect().unwrap_err().to_string();
    assert!(error.contains("would come back as `None`"), "{error}");
}

#[test]
fn generic_code_that_writes_a_nested_row_to_csv_fails_when_it_runs() {
    fn save<T: Encoder>(rows: &Dataset<T>) -> sparkrs::Result<()> {
        rows.write().csv(tempfile::tempdir()?.path().join("out"))
    }
    save(&session().create_dataset([(1, vec![7_u8])])).unwrap();
    let error = save(&session().create_dataset([(1, vec![7_i8])])).unwrap_err();
    assert!(error.to_string().contains("_2"), "{error}");
}
