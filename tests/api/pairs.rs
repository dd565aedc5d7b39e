//! Operators on pairs and on whole rows as keys, against plain Rust collections.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proptest::prelude::*;
use sparkrs::prelude::*;

use crate::support::{reference_session, seeded, session, sorted};

type Pair = (Option<i8>, Option<String>);

fn pairs() -> impl Strategy<Value = Vec<Pair>> {
    prop::collection::vec((prop::option::of(-2..4_i8), prop::option::of("[ab]{0,2}")), 0..40)
}

fn by_key(pairs: &[Pair]) -> BTreeMap<Option<i8>, Vec<Option<String>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    pairs.iter().for_each(|(key, value)| groups.entry(*key).or_default().push(value.clone()));
    groups
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn values_are_combined_in_the_order_of_the_input(rows in pairs(), partitions in 1..7_usize) {
        let groups = by_key(&rows);
        let joined = |values: &[Option<String>]| values.iter().map(|value| format!("{value:?}")).collect::<String>();
        let texts: Vec<_> = groups.iter().map(|(key, values)| (*key, joined(values))).collect();
        let firsts: Vec<_> = groups.iter().map(|(key, values)| (*key, values[0].clone())).collect();
        for spark in [session(), reference_session()] {
            let pairs = spark.parallelize(&rows, partitions);
            let reduced = pipeline!(pairs.map_values(|value| format!("{value:?}")).reduce_by_key(|a, b| a + &b));
            let folded = pipeline!(pairs.aggregate_by_key(String::new(), |a, value| format!("{a}{value:?}"), |a, b| a + &b));
            prop_assert_eq!([&sorted(&reduced), &sorted(&folded)], [&texts; 2]);
            prop_assert_eq!(sorted(&pairs.group_by_key()), Vec::from_iter(groups.clone()));
            prop_assert_eq!(&sorted(&pipeline!(pairs.distinct_by(|pair| pair.0))), &firsts);
            let optional = sorted(&pipeline!(pairs.reduce_by_key(|a, _| a)));
            prop_assert_eq!(&optional, &firsts);
        }
    }

    #[test]
    fn whole_rows_are_compared_as_sets_do(left in pairs(), right in pairs(), partitions in (1..5_usize, 1..5_usize)) {
        let (these, those) = (BTreeSet::from_iter(left.clone()), BTreeSet::from_iter(right.clone()));
        let occurrences = |row: &Pair| (row.clone(), left.iter().filter(|other| *other == row).count() as u64);
        for spark in [session(), reference_session()] {
            let (a, b) = (spark.parallelize(&left, partitions.0), spark.parallelize(&right, partitions.1));
            prop_assert_eq!(sorted(&a.distinct()), Vec::from_iter(these.clone()));
            prop_assert_eq!(sorted(&a.intersect(&b)), Vec::from_iter(&these & &those));
            prop_assert_eq!(a.except(&b).count().unwrap(), (&these - &those).len() as u64);
            let positive = sorted(&pipeline!(a.except(&b).filter(|row| row.0 > Some(0))));
            prop_assert_eq!(positive, Vec::from_iter((&these - &those).into_iter().filter(|row| row.0 > Some(0))));
            let counts = BTreeMap::from_iter(a.count_by_value().unwrap());
            prop_assert_eq!(counts, these.iter().map(occurrences).collect());
            prop_assert_eq!((a.min().unwrap(), a.max().unwrap()), (these.first().cloned(), these.last().cloned()));
        }
    }

    #[test]
    fn cogroup_gives_each_key_the_values_of_both_sides(left in pairs(), right in pairs(), partitions in 1..5_usize) {
        let (these, those) = (by_key(&left), by_key(&right));
        let keys: BTreeSet<_> = these.keys().chain(those.keys()).collect();
        let sides = |key| (these.get(key).cloned().unwrap_or_default(), those.get(key).cloned().unwrap_or_default());
        let expected: Vec<_> = keys.into_iter().map(|key| (*key, sides(key))).collect();
        for spark in [session(), reference_session()] {
            let both = || spark.parallelize(&left, partitions).cogroup(&spark.parallelize(&right, 2));
            prop_assert_eq!(&sorted(&both()), &expected);
            let rights = sorted(&pipeline!(both().map(|(key, (_, right))| (key, right))));
            prop_assert_eq!(rights, Vec::from_iter(expected.iter().map(|(key, sides)| (*key, sides.1.clone()))));
        }
    }
}

#[test]
fn equal_floats_decimals_and_maps_meet_across_partitions() {
    let spark = session();
    assert_eq!(
        spark.parallelize([0.0, f64::NAN, -0.0, -f64::NAN], 4).distinct().count().unwrap(),
        2
    );
    assert_eq!(
        spark.parallelize([dec!(1.5), dec!(1.50), dec!(15)], 3).distinct().count().unwrap(),
        2
    );
    let maps = [(); 4].map(|()| (0..20).map(|n| (n, n)).collect::<HashMap<i32, i32>>());
    assert_eq!(spark.parallelize(maps, 4).distinct().count().unwrap(), 1);
}

#[test]
fn bytes_are_grouped_into_binary_values() {
    let pairs = session().parallelize([(1, 200_u8), (1, 7)], 2);
    assert_eq!(pairs.group_by_key().collect().unwrap(), [(1, vec![200, 7])]);
}

#[test]
fn values_are_combined_before_the_shuffle() {
    let spark = session();
    let sums = pipeline!(
        spark.parallelize(0..20_000_i64, 2).map(|n| (n % 2, n)).reduce_by_key(|a, b| a + b)
    );
    assert_eq!(sorted(&sums), [(0, 99_990_000), (1, 100_000_000)]);
    assert!(spark.last_job().shuffle_bytes < 200, "{:?}", spark.last_job());
}

#[test]
fn a_panic_in_a_reduction_names_its_operator() {
    let pairs = session().parallelize([(1, 6), (1, 0)], 2);
    let error = pipeline!(pairs.reduce_by_key(|a, b| a / b).collect()).unwrap_err().to_string();
    assert!(error.contains("divide by zero") && error.contains("in `reduce_by_key` at"), "{error}");
}

#[test]
fn words_are_split_as_rust_splits_them() {
    #[derive(Clone, Encoder)]
    struct Line {
        text: String,
    }
    impl Line {
        fn split(self, _: char) -> [String; 1] {
            [self.text]
        }
    }
    let texts = ["", " to  be ", "é é", &"or not ".repeat(30)];
    let lines = session().create_dataset(texts.map(|text| Line { text: text.to_owned() }));
    let words = Vec::from_iter(texts.iter().flat_map(|text| text.split(' ')));
    assert_eq!(pipeline!(lines.flat_map(|line| line.text.split(' ')).collect()).unwrap(), words);
    let pairs = pipeline!(
        lines.map(|line| line.text).flat_map(|text| text.split(" ").map(|word| (word, 1)))
    );
    assert_eq!(
        pairs.collect().unwrap(),
        Vec::from_iter(words.iter().map(|word| (word.to_string(), 1)))
    );
    assert_eq!(pipeline!(lines.flat_map(|line| line.split(' ')).collect()).unwrap(), texts);
}
