//! The macros' output compiles, and trips no lint, where std's usual names mean something else.

#![cfg(test)]

use engine::prelude::{func, pipeline, row, Encoder, Session};

#[allow(dead_code, reason = "they are here to hide std's")]
mod shadows {
    pub struct Result;
    pub struct Option;
    pub struct Some;
    pub struct None;
    pub struct Ok;
    pub struct Err;
    pub struct Box;
    pub struct Vec;
    pub trait Default {}
    pub trait Send {}
    pub trait Iterator {}
    pub trait Fn {}
}
#[allow(unused_imports, clippy::wildcard_imports, reason = "nothing should find them")]
use shadows::*;

#[derive(Debug, Clone, Copy, PartialEq, Encoder)]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Weight(u32);

#[derive(Debug, Clone, Encoder)]
struct Tagged<T> {
    tag: T,
}

#[derive(Debug, Clone, Encoder)]
#[encoder(rename_all = "camelCase")]
struct Parcel {
    name: String,
    size: Size,
    weight: Weight,
    #[encoder(default, unsigned)]
    count: u32,
    #[encoder(flatten)]
    tagged: Tagged<i64>,
    #[encoder(serde)]
    initial: char,
    #[encoder(skip)]
    seen: bool,
}

struct Limits {
    least: u32,
}

macro_rules! doubled {
    ($value:expr) => {
        $value * 2
    };
}

fn parcel(tag: i64) -> Parcel {
    let size = if tag > 1 { Size::Large } else { Size::Small };
    Parcel {
        name: format!("p {tag}"),
        size,
        weight: Weight(3),
        count: 2,
        tagged: Tagged { tag },
        initial: 'p',
        seen: false,
    }
}

#[test]
fn every_kind_of_expansion_runs() -> engine::Result<()> {
    let spark = Session::builder().master("local[2]").get_or_create()?;
    let (limits, prefix, step, names) = (Limits { least: 1 }, "p", 2_i64, &["p 0".to_owned()]);
    let parcels = pipeline!(spark.range(0..4).map(parcel));
    let unseen = func!(|p: &Parcel| !p.seen && p.initial == 'p');
    let totals = pipeline!(parcels
        .filter(unseen)
        .filter(|p| p.count > limits.least && p.name.starts_with(prefix) && !names.contains(&p.name))
        .map(|p| row! { size: p.size, load: doubled!(p.weight.0), #[flatten] tagged: parcel(p.tagged.tag + step).tagged })
        .group_by(|r| r.size)
        .agg(|size, r| row! { size, load: sum(r.load), tags: sum(r.tagged.tag * step) })
        .sort_by(|r| r.size)
        .map(|r| (r.load, r.tags))
        .collect())?;
    assert_eq!(totals, [(6, 6), (12, 18)]);
    let sum = pipeline!(parcels
        .flat_map(|p| p.name.split(' '))
        .filter_map(|word| word.strip_prefix(prefix).is_none().then_some(format!("{word}{step}")))
        .try_map(|word| word.parse::<i64>())
        .map_partitions(|numbers| numbers.map(|number| number - step))
        .fold(0, |sum, number| sum + number, |a, b| a + b))?;
    assert_eq!(sum, 60);
    let lists = spark.create_dataset([(1, vec![(2, 3)])]);
    let texts =
        pipeline!(lists
            .map(|(id, pairs)| format!("{id}:{}", pairs.iter().filter(|pair| pair.0 > 1).count())));
    assert_eq!(texts.collect()?, ["1:1"]);

    engine::Result::Ok(())
}
