use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let spark = spark();
    rows(pipeline!(orders().map(|o| spark.range(0..o.id).count().unwrap())));
}

#[test]
fn fixed() -> Result<()> {
    let count = spark().range(0..5).count()?;
    assert_eq!(rows(pipeline!(orders().map(|_| count))), [5, 5]);
    Ok(())
}
