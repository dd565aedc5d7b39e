//! Rows of every supported type keep their values, and have the schemas that Spark would print.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Debug;

use proptest::collection::{btree_map, btree_set, hash_map, hash_set, vec};
use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde::{Deserialize, Serialize};
use sparkrs::prelude::*;

use crate::dates::seeded;
use crate::support::session;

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

/// Checks that rows from `values` come out of a shuffle as they went in, by `key`.
fn survive_by<T: Encoder + Debug, K: PartialEq + Debug>(
    values: impl Strategy<Value = T>,
    key: impl Fn(&T) -> K,
) {
    let spark = session();
    let check = |rows: Vec<T>| {
        let numbered = spark.parallelize::<(usize, T)>(rows.iter().cloned().enumerate(), 3);
        let back =
            pipeline!(numbered.repartition(4).sort_by(|row| row.0).map(|row| row.1).collect())
                .unwrap();
        prop_assert_eq!(
            back.iter().map(&key).collect::<Vec<_>>(),
            rows.iter().map(&key).collect::<Vec<_>>()
        );
        Ok(())
    };
    TestRunner::new(seeded(16)).run(&vec(values, 0..40), check).unwrap();
}

fn survive<T: Encoder + Debug + PartialEq>(values: impl Strategy<Value = T>) {
    survive_by(values, T::clone);
}

#[test]
fn numbers_text_and_bytes_survive_a_shuffle() {
    survive(any::<(bool, i8, i16, i32, i64, u8, u16, u32, u64, usize)>());
    survive(any::<(String, Vec<u8>, Option<String>, Option<Vec<u8>>, ())>());
    let floats = (proptest::num::f32::ANY, of(proptest::num::f64::ANY));
    survive_by(floats, |(narrow, wide)| (narrow.to_bits(), wide.map(f64::to_bits)));
}

#[test]
fn dates_and_decimals_survive_a_shuffle() {
    let decimals = |digits: u32| (1 - 10_i128.pow(digits)..10_i128.pow(digits), 0..=38_u8);
    let dec = |(digits, scale)| Dec::from_unscaled(digits, scale);
    let values = (
        (-719_162..2_932_896).prop_map(Date::from_days),
        of((-(1_i64 << 55)..1 << 57).prop_map(Timestamp::from_micros)),
        decimals(18).prop_map(|(digits, _)| Decimal::<18, 2>::from_unscaled_unchecked(digits)),
        of(decimals(38).prop_map(|(digits, _)| Decimal::<38, 10>::from_unscaled_unchecked(digits))),
        decimals(38).prop_map(dec),
    );
    survive_by(values, |row| (*row, row.4.scale()));
}

#[test]
fn collections_survive_a_shuffle() {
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
fn nested_options_of_generic_code_survive_a_shuffle() {
    survive(any::<(Option<Option<String>>, Option<(Option<i64>, Option<()>)>)>());
}

#[test]
fn derived_types_survive_a_shuffle() {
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
