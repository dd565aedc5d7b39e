use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    pipeline!(orders().map(|o| row! { tax: dec!(0.25) * o.id }).write().parquet("out"))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("out");
    pipeline!(
        orders().map(|o| row! { tax: (dec!(0.25) * o.id).round::<18, 2>() }).write().parquet(&path)
    )?;
    assert_eq!(spark().read().parquet::<Row>(&path)?.count()?, 2);
    Ok(())
}
