use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    let mut ids: Vec<i64> = Vec::new();
    pipeline!(orders().foreach(|o| ids.push(o.id)))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    let ids = spark().collection_accumulator("ids");
    pipeline!(orders().foreach(|o| ids.add(o.id)))?;
    assert_eq!(ids.value().iter().sum::<i64>(), 3);
    Ok(())
}
