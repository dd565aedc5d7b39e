//! Datasets from Arrow record batches, and back.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int32Type, Int64Type};
use arrow_array::*;
use arrow_schema::DataType as Arrow;
use sparkrs::Result;
use sparkrs::prelude::*;

use crate::everything::{Everything, Status, everything};
use crate::parquet::assert_fails;
use crate::support::session as spark;

fn batch(name: &str, values: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([(name, Arc::new(values) as ArrayRef)]).unwrap()
}

fn values<T: Encoder>(values: impl Array + 'static) -> Result<Vec<T>> {
    spark().from_arrow::<T>([batch("value", values)])?.collect()
}

#[test]
fn rows_of_every_type_come_back_typed_and_untyped() -> Result<()> {
    for rows in [0, 50] {
        let batches = spark().parallelize(everything(rows), 3).collect_arrow()?;
        assert_eq!(batches.len(), 1);
        assert_eq!(batches[0].column_by_name("hash").unwrap().data_type(), &Arrow::UInt64);
        assert_eq!(spark().from_arrow::<Everything>(&batches)?.collect()?, everything(rows));
        assert_eq!(spark().from_arrow::<Row>(&batches)?.collect_arrow()?, batches);
    }
    Ok(())
}

#[test]
fn the_layouts_of_other_engines_are_read() -> Result<()> {
    let long = "a string that does not fit in a view";
    assert_eq!(values::<String>(StringViewArray::from(vec!["a", long]))?, ["a", long]);
    assert_eq!(values::<String>(LargeStringArray::from(vec!["a", "b"]).slice(1, 1))?, ["b"]);
    let coded: DictionaryArray<Int32Type> =
        [Some("open"), None, Some("open")].into_iter().collect();
    assert_eq!(values::<Option<Status>>(coded)?, [Some(Status::Open), None, Some(Status::Open)]);
    let lists = || [[Some(1), Some(2)], [Some(3), Some(4)]].map(Some);
    let large = LargeListArray::from_iter_primitive::<Int64Type, _, _>(lists());
    assert_eq!(values::<Vec<i32>>(large.slice(1, 1))?, [[3, 4]]);
    let fixed = FixedSizeListArray::from_iter_primitive::<Int64Type, _, _>(lists(), 2);
    assert_eq!(values::<[u16; 2]>(fixed.slice(1, 1))?, [[3, 4]]);
    let entry = |name, value: i64| (name, Arc::new(Int64Array::from(vec![value])) as ArrayRef);
    let entries = StructArray::try_from(vec![entry("key", 1), entry("value", 2)]).unwrap();
    let mut offsets = builder::ListBuilder::new(builder::NullBuilder::new());
    offsets.values().append_null();
    offsets.append(true);
    let item = Arc::new(arrow_schema::Field::new_list_field(entries.data_type().clone(), true));
    let pairs = ListArray::new(item, offsets.finish().offsets().clone(), Arc::new(entries), None);
    assert_eq!(values::<BTreeMap<i32, i32>>(pairs)?, [BTreeMap::from([(1, 2)])]);
    assert_eq!(values::<Date>(Date64Array::from(vec![86_400_000]))?, [date!("1970-01-02")]);
    let seconds = TimestampSecondArray::from(vec![60]).with_timezone("+02:00");
    assert_eq!(values::<Timestamp>(seconds)?, [timestamp!("1970-01-01 00:01:00")]);
    assert_eq!(values::<Option<f64>>(NullArray::new(1))?, [None]);
    Ok(())
}

#[test]
fn a_missing_column_or_a_bad_value_is_the_calls_error() {
    let numbers = |name, values: Vec<i64>| batch(name, Int64Array::from(values));
    let misspelt = spark().from_arrow::<Option<i64>>([numbers("valeu", vec![1])]);
    assert_fails(misspelt, ErrorKind::Schema, &["no column `value`", "\"valeu\""]);
    let large =
        spark().from_arrow::<i8>([numbers("value", vec![1, 2]), numbers("Value", vec![300])]);
    assert_fails(
        large,
        ErrorKind::BadRow,
        &["row 3, column `Value`: 300 does not fit the type i8"],
    );
}

#[test]
fn exact_numbers_share_their_greatest_scale() -> Result<()> {
    let batches = spark().parallelize([dec!(1.5), dec!(-0.125)], 2).collect_arrow()?;
    let column = batches[0].column(0).as_primitive::<Decimal128Type>();
    assert_eq!((column.scale(), &column.values()[..]), (3, &[1500, -125][..]));
    Ok(())
}

#[test]
fn rows_that_several_threads_convert_keep_their_order() -> sparkrs::Result<()> {
    let spark = Session::builder().master("local[3]").create()?;
    let rows = pipeline!(spark.range(0..200_000).map(|n| (n, n.to_string())));
    let back = spark.from_arrow::<(i64, String)>(rows.collect_arrow()?)?.collect()?;
    assert!(back.into_iter().eq((0..200_000).map(|n| (n, n.to_string()))));
    Ok(())
}
