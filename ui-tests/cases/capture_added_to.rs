use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    let mut total = 0;
    pipeline!(orders().foreach(|o| total += o.id))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    let total = spark().long_accumulator("total");
    pipeline!(orders().foreach(|o| total.add(o.id)))?;
    assert_eq!(total.value(), 3);
    Ok(())
}
