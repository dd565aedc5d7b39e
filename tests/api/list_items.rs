//! Only the parts of a list's items that closures look at are read, which changes no result.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sparkrs::prelude::*;

use crate::samples::Samples;
use crate::support::{each, reference_session, seeded, session};

#[derive(Debug, Clone, Encoder)]
struct Basket {
    id: i32,
    items: Vec<Item>,
    returned: Option<Vec<Option<Item>>>,
    boxes: Vec<Boxed>,
    sizes: BTreeSet<(i32, i32)>,
    stock: BTreeMap<String, i32>,
    labels: Vec<String>,
    scores: Option<Vec<Option<i32>>>,
}

#[derive(Debug, Clone, Encoder)]
struct Item {
    name: String,
    price: i64,
    tags: Vec<String>,
}

#[derive(Debug, Clone, Encoder)]
struct Boxed {
    label: String,
    #[encoder(flatten)]
    item: Item,
}

fn baskets() -> impl Strategy<Value = Vec<Basket>> {
    use prop::collection::{btree_map, btree_set, vec};
    let item = || {
        ("[ab]{0,2}", -3..9_i64, vec("[xy]{1,2}", 0..3)).prop_map(|(name, price, tags)| Item {
            name,
            price,
            tags,
        })
    };
    let boxed = ("[pq]", item()).prop_map(|(label, item)| Boxed { label, item });
    let returned = prop::option::of(vec(prop::option::of(item()), 0..3));
    let scores = prop::option::of(vec(prop::option::of(0..3), 0..4));
    let (sizes, stock) = (btree_set((0..2, 0..3), 0..4), btree_map("[ab]", 0..5, 0..3));
    let others = (sizes, stock, vec("[xé]|y{40}", 0..4), scores);
    let parts = (0..6, vec(item(), 0..4), returned, vec(boxed, 0..3), others);
    let basket = parts.prop_map(|(id, items, returned, boxes, (sizes, stock, labels, scores))| {
        Basket { id, items, returned, boxes, sizes, stock, labels, scores }
    });
    vec(basket, 1..70)
}

fn results(rows: &Dataset<Basket>) -> Vec<String> {
    each! { rows:
        [.map(|b| (b.items.len(), b.boxes.is_empty(), b.sizes.len(), b.stock.len())).collect()]
        [.map(|b| b.items.iter().map(|i| i.price).sum::<i64>()).collect()]
        [.map(|b| b.items.iter().filter(|i| i.name == "a").count()).collect()]
        [.map(|b| b.items.iter().filter(|i| i.price > 2).cloned().collect::<Vec<_>>()).collect()]
        [.map(|b| b.items.iter().find(|i| i.price > 2).map(|i| i.name.clone())).collect()]
        [.map(|b| b.items.last().map(Item::clone)).collect()]
        [.map(|b| (b.id, b.items.len() * 10 + b.labels.len())).collect()]
        [.map(|b| b.returned.as_ref().map(|all| all.len())).collect()]
        [.filter(|b| b.items.len() > 1 && b.id > 2).map(|b| b.id).collect()]
        [.filter_map(|b| b.labels.first().cloned()).collect()]
        [.flat_map(|b| b.labels.last()).collect()]
        [.map(|b| (b.labels.first().cloned(), b.labels.last().cloned())).collect()]
        [.map(|b| (b.labels.last().map(|label| label.len()), b.labels.len())).collect()]
        [.map(|b| (b.labels.first().cloned(), b.labels)).map(|(first, all)| (first, all.concat())).collect()]
        [.filter(|b| b.labels.first().is_some_and(|label| label == "x")).map(|b| b.labels.concat()).collect()]
        [.map(|b| (b.items.last().map(|i| i.price), b.items.iter().map(|i| i.price).min())).collect()]
        [.map(|b| (b.id, b.scores.unwrap_or_default())).coalesce(1).map(|(id, all)| (id, all.last().copied().flatten())).collect()]
        [.map(|b| { let Basket { labels, .. } = &b; (b.labels.first().cloned(), labels.len()) }).collect()]
        [.map(|b| b.items.first().map(|i| format!("{i:?}"))).collect()]
        [.map(|b| b.items.iter().map(|Item { tags, .. }| tags.len()).max()).collect()]
        [.map(|b| b.items.iter().any(|i| i.tags.iter().any(|tag| tag == "x"))).collect()]
        [.map(|b| { let mut all = 0; for i in &b.items { all += i.price; } for (_, b) in b.sizes { all += i64::from(b); } all }).collect()]
        [.map(|b| b.returned.as_ref().map(|all| all.iter().filter_map(|i| i.as_ref().map(|i| i.price)).min())).collect()]
        [.map(|b| (b.returned.iter().map(|all| all.len()).sum::<usize>(), b.stock.iter().map(|(_, n)| n * 2).max())).collect()]
        [.map(|b| b.boxes.iter().map(|own| own.item.price + 1).max()).collect()]
        [.map(|b| (b.items.len(), b.items)).map(|(_, all)| all.iter().map(|i| i.name.len()).min()).collect()]
        [.filter(|b| b.items.len() > 1).map(|b| b.items).collect()]
        [.flat_map(|b| &b.items).map(|i| i.price).collect()]
        [.flat_map(|b| &b.items).flat_map(|i| i.tags).count()]
        [.flat_map(|b| b.items.into_iter().map(move |i| (b.id, i.name))).collect()]
        [.flat_map(|b| b.items.iter().map(|i| (&b.labels, i, (b.id, &i.tags)))).collect()]
        [.flat_map(|b| b.items.iter().map(|i| (b.id, &i.name, i.price))).map(|line| line.2).collect()]
        [.flat_map(|b| b.items.iter().map(|i| (b.id, i.price))).count()]
        [.map(|b| (b.labels.concat(), b.items)).limit(50).flat_map(|b| b.1.iter().map(|i| (&b.0, i, (i.price, &i.tags)))).collect()]
        [.flat_map(|b| b.items.iter().map(|i| (b.id, 7, i.price))).collect()]
        [.flat_map(|b| b.items.iter().map(|i| row! { id: b.id, name: i.name.clone() })).collect()]
        [.flat_map(|b| b.items.into_iter().map(|Item { name, price, .. }| (price, name))).collect()]
        [.flat_map(|b| b.items.into_iter().map(|mut i| { i.price += 1; i })).collect()]
        [.flat_map(|b| b.items.into_iter().map(move |item| Boxed { label: b.labels.concat(), item })).collect()]
        [.flat_map(|b| b.boxes.into_iter().map(|own| Item { name: own.label, ..own.item })).collect()]
        [.flat_map(|b| b.returned.iter().map(|all| (b.id, all))).collect()]
        [.flat_map(|b| b.sizes.iter().map(|size| (b.id, *size))).collect()]
        [.map(|b| (b.id, b.scores.unwrap_or_default())).limit(9).flat_map(|(id, all)| all.iter().map(|n| (*n, id))).collect()]
        [.sort_by(|b| b.id).map(|b| b.items.iter().map(|i| i.price).max()).collect()]
        [.group_by(|b| b.id).agg(|id, b| (id, last(b.items))).sort_by(|g| g.0).map(|g| g.1.len()).collect()]
        [.flat_map(|b| &b.items).key_by(|i| i.price).group_by_key().sort_by(|g| g.0).map(|g| g.1.iter().map(|i| i.name.len()).max()).collect()]
        [.flat_map(|b| &b.items).coalesce(1).glom().map(|all| all.iter().map(|i| i.price).max()).collect()]
        [.to_rows().as_typed::<Basket>().unwrap().map(|b| b.boxes.iter().map(|own| own.label.clone()).max()).collect()]
    }
}

#[test]
fn closures_over_lists_give_what_they_give_on_whole_rows() {
    let (samples, spark, reference) = (Samples::new(), session(), reference_session());
    let outcome = TestRunner::new(seeded(12)).run(&baskets(), |rows| {
        let (whole, [parquet, json]) =
            (reference.parallelize(&rows, 1), ["parquet", "json"].map(|name| samples.path(name)));
        whole.write().mode(SaveMode::Overwrite).parquet(&parquet).unwrap();
        whole.write().mode(SaveMode::Overwrite).json(&json).unwrap();
        let (expected, read) = (results(&whole), || spark.read());
        for rows in [
            spark.parallelize(&rows, 2),
            read().parquet(parquet).unwrap(),
            read().json(json).unwrap(),
        ] {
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
fn a_scan_reads_only_the_fields_of_items_that_are_used() -> sparkrs::Result<()> {
    let samples = Samples::new();
    let item = |n: i64| Item {
        name: format!("{:x}", n * 7919 % 100_003).repeat(9),
        price: n % 3,
        tags: Vec::new(),
    };
    let rows = samples.spark.create_dataset((0..3000).map(|n| (n, vec![item(n), item(n + 1)])));
    rows.write().parquet(samples.path("baskets"))?;
    let rows = samples.spark.read().parquet::<(i64, Vec<Item>)>(samples.path("baskets"))?;
    pipeline!(rows.map(|b| b.1).collect())?;
    let all_bytes = samples.spark.last_job().bytes_read;
    let by_closure = pipeline!(rows.map(|b| b.1.iter().map(|i| i.price).sum::<i64>()));
    for prices in [by_closure, pipeline!(rows.flat_map(|b| &b.1).map(|i| i.price))] {
        assert!(
            prices.explain_string().contains("columns: _2.price"),
            "{}",
            prices.explain_string()
        );
        assert_eq!(prices.sum()?, 6000);
        assert!(samples.spark.last_job().bytes_read < all_bytes / 4);
    }
    Ok(())
}

#[test]
fn a_shuffle_of_some_fields_of_items_does_not_serve_a_job_that_reads_others() -> sparkrs::Result<()>
{
    let rows = session().create_dataset([vec![(1_i64, 20_i64)], vec![(3, 40)]]).repartition(1);
    let firsts = pipeline!(rows.flat_map(|all| all.into_iter().map(|pair| pair.0)).sum())?;
    let seconds = pipeline!(rows.flat_map(|all| all.into_iter().map(|pair| pair.1)).sum())?;
    assert_eq!((firsts, seconds), (4, 60));
    Ok(())
}

#[test]
fn a_users_own_method_of_a_vec_sees_whole_items() -> sparkrs::Result<()> {
    trait Dearest {
        fn last(&self) -> Option<&(i64, i64)>;
    }
    impl Dearest for Vec<(i64, i64)> {
        fn last(&self) -> Option<&(i64, i64)> {
            self.iter().max_by_key(|item| item.1)
        }
    }
    let rows = session().create_dataset([(0, vec![(1_i64, 90_i64), (2, 10)])]);
    assert_eq!(
        pipeline!(rows.map(|(_, items)| items.last().map(|item| item.0)).collect())?,
        [Some(1)]
    );

    assert_eq!(
        pipeline!(rows.filter(|row| row.1.last().is_some_and(|item| item.0 == 1)).count())?,
        1
    );
    assert_eq!(pipeline!(rows.map(|row| row.1.last().copied()).collect())?, [Some((1, 90))]);
    Ok(())
}

#[test]
fn a_users_own_iter_gives_the_items_of_a_flat_map() -> sparkrs::Result<()> {
    trait Backwards {
        fn iter(&self) -> impl Iterator<Item = &i64>;
    }
    impl Backwards for Vec<i64> {
        fn iter(&self) -> impl Iterator<Item = &i64> {
            self[..].iter().rev()
        }
    }
    let rows = session().create_dataset([(7, vec![1_i64, 2])]);
    let pairs = pipeline!(rows.flat_map(|row| row.1.iter().map(|n| (row.0, *n))));
    assert_eq!(pairs.collect()?, [(7, 2), (7, 1)]);
    Ok(())
}

#[test]
fn items_meet_their_own_rows_across_many_blocks() -> sparkrs::Result<()> {
    let baskets = [0, 20_000, 0, 0, 3, 9000, 0].map(|len| (len, Vec::from_iter(0..len)));
    let expected = baskets.iter().flat_map(|(id, all)| all.iter().map(move |n| (*id, *n)));
    let rows = session().parallelize(&baskets, 1);
    let pairs = pipeline!(rows.flat_map(|(id, all)| all.into_iter().map(move |n| (id, n))));
    assert_eq!(pairs.collect()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_closure_over_a_list_of_structs_lets_a_later_filter_reach_the_scan() -> sparkrs::Result<()> {
    let samples = Samples::new();
    let item = |price| Item { name: String::new(), price, tags: Vec::new() };
    let rows = samples.spark.parallelize((0..400).map(|n| (n, vec![item(n), item(1)])), 4);
    rows.write().parquet(samples.path("baskets"))?;
    let rows = samples.spark.read().parquet::<(i64, Vec<Item>)>(samples.path("baskets"))?;
    let dear = pipeline!(rows.map(|b| (b.0, b.1.len(), b.1.iter().any(|i| i.price > 398))));
    assert_eq!(pipeline!(dear.filter(|b| b.0 > 397).collect())?, [(398, 2, false), (399, 2, true)]);
    assert_eq!(samples.spark.last_job().row_groups_skipped, 3);
    Ok(())
}
