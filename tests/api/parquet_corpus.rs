//! Public Parquet files from many writers, read to the values that pyarrow and Spark give.

use std::collections::BTreeMap;
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::{Array, types};
use arrow_schema::DataType as Arrow;
use sparkrs::prelude::*;

fn corpus(file: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SPARKRS_CORPUS").expect("SPARKRS_CORPUS is set")).join(file)
}

fn read<T: Encoder>(file: &str) -> sparkrs::Result<Vec<T>> {
    Session::builder().get_or_create()?.read().parquet::<T>(corpus(file))?.collect()
}

/// Every value of `array` followed by a comma, as scripts/parquet_digests.py spells them.
fn spell_all(array: &dyn Array) -> String {
    (0..array.len()).map(|row| spell(array, row) + ",").collect()
}

fn spell(array: &dyn Array, row: usize) -> String {
    macro_rules! value {
        ($arrow:ident) => {
            array.as_primitive::<types::$arrow>().value(row)
        };
    }
    let float = |value: f64| {
        if value.is_nan() { "nan".into() } else { format!("{:016x}", value.to_bits()) }
    };
    let bytes = |value: &[u8]| {
        value.iter().fold("x".to_owned(), |text, byte| text + &format!("{byte:02x}"))
    };
    match array.data_type() {
        _ if array.is_null(row) => "null".into(),
        Arrow::Struct(_) => {
            let parts = array.as_struct().columns().iter().map(|part| spell(part, row) + ",");
            format!("({})", parts.collect::<String>())
        }
        Arrow::List(_) => format!("[{}]", spell_all(&array.as_list::<i32>().value(row))),
        Arrow::Map(..) => format!("[{}]", spell_all(&array.as_map().value(row))),
        Arrow::Boolean => u8::from(array.as_boolean().value(row)).to_string(),
        Arrow::Int8 => value!(Int8Type).to_string(),
        Arrow::Int16 => value!(Int16Type).to_string(),
        Arrow::Int32 => value!(Int32Type).to_string(),
        Arrow::Int64 => value!(Int64Type).to_string(),
        Arrow::UInt64 => value!(UInt64Type).to_string(),
        Arrow::Date32 => value!(Date32Type).to_string(),
        Arrow::Timestamp(..) => value!(TimestampMicrosecondType).to_string(),
        Arrow::Decimal128(..) => value!(Decimal128Type).to_string(),
        Arrow::Float32 => float(value!(Float32Type).into()),
        Arrow::Float64 => float(value!(Float64Type)),
        Arrow::Utf8 => bytes(array.as_string::<i32>().value(row).as_bytes()),
        Arrow::Binary => bytes(array.as_binary::<i32>().value(row)),
        other => panic!("the corpus has no {other}"),
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn files_read_to_what_pyarrow_reads() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    for line in include_str!("parquet_corpus.txt").lines() {
        let file = line.split(' ').next().unwrap();
        let batches = spark.read().parquet::<Row>(corpus(file))?.collect_arrow()?;
        let rows: usize = batches.iter().map(|batch| batch.num_rows()).sum();
        let column = |index| batches.iter().map(move |batch| spell_all(batch.column(index)));
        let text: String = (0..batches[0].num_columns()).flat_map(column).collect();
        let step =
            |digest: u64, byte: u8| (digest ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3);
        let digest = text.bytes().fold(0xCBF2_9CE4_8422_2325, step);
        assert_eq!(format!("{file} {rows} {digest:016x}"), line);
    }
    Ok(())
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn int96_reaches_past_the_year_9999() -> sparkrs::Result<()> {
    #[derive(Clone, Encoder)]
    struct Time {
        a: Option<Timestamp>,
    }
    let times = read::<Time>("parquet-testing/int96_from_spark.parquet")?;
    let micros: Vec<_> = times.iter().map(|time| time.a.map(Timestamp::micros)).collect();
    let expected = [
        Some(1_704_141_296_123_456),
        Some(1_704_070_800_000_000),
        Some(253_402_225_200_000_000),
        Some(1_735_599_600_000_000),
        None,
        Some(9_089_380_393_200_000_000),
    ];
    assert_eq!(micros, expected);
    Ok(())
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn a_map_whose_keys_are_marked_optional_is_read() -> sparkrs::Result<()> {
    #[derive(Clone, Encoder)]
    struct Labels {
        my_map: BTreeMap<String, String>,
    }
    let rows = read::<Labels>("parquet-testing/incorrect_map_schema.parquet")?;
    let pairs: Vec<_> = rows
        .iter()
        .flat_map(|row| &row.my_map)
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    assert_eq!(pairs, ["name=report", "parent=another"]);
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Encoder)]
struct Ancient<T> {
    dict: T,
    plain: T,
}

const SPARK_VERSIONS: [&str; 3] = ["2_4_5", "2_4_6", "3_2_0"];

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn dates_in_the_hybrid_calendar_are_those_that_spark_shows() -> sparkrs::Result<()> {
    let first = date!("1001-01-01");
    let expected: Vec<_> =
        (0..8).map(|day| Ancient { dict: first, plain: first.add_days(day) }).collect();
    for version in SPARK_VERSIONS {
        assert_eq!(
            read::<Ancient<Date>>(&format!(
                "spark-parquet/before_1582_date_v{version}.snappy.parquet"
            ))?,
            expected
        );
    }
    Ok(())
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn times_in_the_hybrid_calendar_are_refused_by_name() {
    for form in ["int96_dict", "int96_plain", "micros", "millis"] {
        for version in SPARK_VERSIONS {
            let file =
                format!("spark-parquet/before_1582_timestamp_{form}_v{version}.snappy.parquet");
            let message = read::<Ancient<Timestamp>>(&file).unwrap_err().to_string();
            assert!(
                message.contains("hybrid Julian calendar") && message.contains(&file),
                "{message}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs SPARKRS_CORPUS")]
fn a_wrong_page_checksum_names_the_file() -> sparkrs::Result<()> {
    let folder = tempfile::tempdir()?;
    for (file, in_page) in [
        ("datapage_v1-uncompressed-checksum.parquet", 100),
        ("rle-dict-snappy-checksum.parquet", 30),
    ] {
        let mut bytes = std::fs::read(corpus("parquet-testing").join(file))?;
        bytes[in_page] ^= 1;
        std::fs::write(folder.path().join(file), bytes)?;
        let rows =
            Session::builder().get_or_create()?.read().parquet::<Row>(folder.path().join(file))?;
        crate::parquet::assert_fails(
            rows.collect(),
            ErrorKind::Corrupt,
            &[file, "checksum mismatch"],
        );
    }
    Ok(())
}
