//! `filter`, `map` and their kin give what the same closures give on an iterator.

use std::error::Error;

use sparkrs::prelude::*;

use crate::support::{Order, local_session, orders, reference_session, session};

/// Runs one chain on both kinds of session, and on a plain iterator.
macro_rules! same_as_iterator {
    ($($chain:tt)*) => {
        let rows = orders(10_000);
        let expected: Vec<_> = rows.clone().into_iter() $($chain)* .collect();
        for spark in [session(), reference_session()] {
            let found = pipeline!(spark.parallelize(&rows, 3) $($chain)* .collect()).unwrap();
            assert_eq!(found, expected);
        }
    };
}

#[test]
fn filters_keep_the_rows_that_pass() {
    let (floor, region) = (1000.0, "north");
    same_as_iterator!(.filter(|o| o.status == "paid" && o.amount > floor));
    same_as_iterator!(.filter(|o| o.region == region && o.order_id % 7 == 0 && o.amount < 500.0));
    same_as_iterator!(.filter(|o| o.note.is_some() || o.region.starts_with('s')));
    same_as_iterator!(.filter(|o| o.note.as_deref() < Some("note 5") && (10..900).contains(&o.order_id)));
    same_as_iterator!(.filter(|o| matches!(o.region.as_str(), "east" | "south")));
}

#[test]
fn fields_that_are_passed_on_arrive_unchanged() {
    same_as_iterator!(.map(|o| (o.note, o.order_id)));
    same_as_iterator!(.map(|o| (o.status.len(), o.region)).filter(|(_, region)| region == "east"));
    same_as_iterator!(.map(|o| Order { amount: o.amount * 2.0, ..o }).filter(|o| o.amount > 9.0));
    same_as_iterator!(.filter(|o| o.order_id % 2 == 0).map(|o| (o.amount + 1.0, o.note)).map(|(a, n)| (n, a / 2.0)));
}

#[test]
fn captures_are_copies_and_stay_usable() {
    struct Config {
        limit: i64,
        _handle: std::rc::Rc<()>,
    }
    fn double(n: i64) -> i64 {
        n * 2
    }
    let (config, names) =
        (Config { limit: 50, _handle: std::rc::Rc::new(()) }, vec!["a".to_owned()]);
    let (first, suffix) = (&names[..], std::sync::Arc::new("!".to_owned()));
    same_as_iterator!(.filter(|o| o.order_id < config.limit).map(|o| format!("{}{}{suffix}", o.region, first[0])));
    same_as_iterator!(.map(|o| o.order_id).map(double).filter_map(|n| n.checked_sub(9).map(double)));
    assert_eq!(names.len(), 1);
}

#[test]
fn flat_map_items_may_borrow_from_the_row() {
    let lines = session().create_dataset(["a b", "", "c"]);
    let words = pipeline!(lines.flat_map(|line| line.split_whitespace()).map(|word| (word, 1)));
    assert_eq!(words.collect().unwrap(), [("a".into(), 1), ("b".into(), 1), ("c".to_owned(), 1)]);
    let endless = pipeline!(lines.flat_map(|_| 0_u64..));
    assert_eq!(endless.take(3).unwrap(), [0, 1, 2]);
}

#[test]
fn flat_map_of_a_list_field_gives_its_items_in_order() {
    #[derive(Clone, Encoder)]
    struct Basket {
        id: usize,
        orders: Vec<Order>,
        notes: Vec<Option<String>>,
        extra: Option<Vec<i64>>,
    }
    let basket = |(id, orders): (usize, &[Order])| {
        let orders = orders[..id * 7 % 11].to_vec();
        let notes = orders.iter().map(|o| o.note.clone()).collect();
        Basket { id, orders, notes, extra: (id % 3 > 0).then(|| vec![1; id % 4]) }
    };
    let rows = Vec::from_iter(orders(30_000).chunks(10).enumerate().map(basket));
    let other = vec![Some("other".to_owned())];
    macro_rules! check {
        ($([$($chain:tt)*])*) => {$(
            let expected: Vec<_> = rows.clone().into_iter() $($chain)* .collect();
            for spark in [session(), reference_session()] {
                let found = pipeline!(spark.parallelize(&rows, 1) $($chain)* .collect()).unwrap();
                assert!(found == expected, stringify!($($chain)*));
            }
        )*};
    }
    check! {
        [.flat_map(|b| b.orders)]
        [.filter(|b| b.id > 5).flat_map(|b| b.orders).map(|o| o.region)]
        [.flat_map(|b| b.notes).map(|_| 1)]
        [.map(|b| (b.id, b.notes)).flat_map(|(_, notes)| notes)]
        [.flat_map(|b| b.extra)]
        [.flat_map(|b| b.notes.into_iter().rev())]
        [.map(|b| b.notes.iter().flatten().map(String::len).sum::<usize>())]
    }
    let baskets = session().parallelize::<Basket>(&rows, 2);
    let captured = pipeline!(baskets.flat_map(|Basket { notes: _notes, .. }| &other).collect());
    assert!(captured.unwrap() == vec![other[0].clone(); rows.len()]);
}

#[test]
fn try_map_takes_errors_of_any_type_and_keeps_the_source() {
    fn positive(n: i32) -> Result<i32, Box<dyn Error>> {
        if n > 0 { Ok(n) } else { Err("not positive".into()) }
    }
    let run = |cell: &str| {
        let cells = local_session().create_dataset([cell]);
        pipeline!(
            cells
                .try_map(|cell| Ok(row! { n: positive(cell.parse::<i32>()?)? }))
                .map(|r| r.n)
                .collect()
        )
    };
    assert_eq!(run("4").unwrap(), [4]);
    assert!(run("0").unwrap_err().to_string().contains("not positive"));
    assert!(run("x").unwrap_err().source().unwrap().is::<std::num::ParseIntError>());
}

#[test]
fn a_panic_names_its_operator_within_a_fused_run() {
    let numbers: Dataset<i64> = session().parallelize(1..=5, 2);
    let line = line!() + 5;
    #[rustfmt::skip]
    let failing = pipeline!(
        numbers
            .map(|x| x + 1)
            .map(|x| 1 / (x - 4))
            .filter(|x| x % 2 == 0)
    );
    let expected = format!(
        "Job aborted due to stage failure: Task 1 in stage 0.0 failed 1 times: attempt to divide by zero\n  in `map` at {}:{line}",
        file!()
    );
    assert_eq!(failing.collect().unwrap_err().to_string(), expected);
    assert_eq!(numbers.count().unwrap(), 5);
}

#[test]
fn a_fused_sum_is_exact_where_its_running_total_overflows() {
    fn flip(n: i32) -> i32 {
        !n
    }
    let numbers = [i32::MAX, 7, i32::MAX, -3, i32::MIN, 9].repeat(2001);
    let expected: i64 = numbers.iter().filter(|n| *n % 7 != 0).map(|n| i64::from(n ^ 1)).sum();
    for spark in [session(), reference_session()] {
        let rows = spark.parallelize(&numbers, 2);
        assert_eq!(pipeline!(rows.filter(|n| n % 7 != 0).map(|n| n ^ 1).sum()).unwrap(), expected);
        let halved = func!(|n: &i32| n / 2);
        assert_eq!(
            pipeline!(rows.map(flip).map(flip).filter(|n| n % 7 == 0).map(halved).sum()).unwrap(),
            3 * 2001
        );
        assert_eq!(pipeline!(rows.filter(|n| n % 7 == 0).sum()).unwrap(), 7 * 2001);
        let too_large = pipeline!(rows.map(|n| i64::MAX - i64::from(n & 1)).sum());
        assert_eq!(too_large.unwrap_err().kind(), ErrorKind::Overflow);
    }
}

#[test]
fn a_func_is_a_test_or_a_map() {
    let rows = session().parallelize(orders(8), 2);
    let (open, region) = (func!(|o: &Order| o.status == "open"), func!(|o: &Order| o.region));
    assert_eq!(pipeline!(rows.filter(open).map(&region).collect()).unwrap(), ["north", "south"]);
}
