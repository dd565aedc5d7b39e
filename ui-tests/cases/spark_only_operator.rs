use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    pipeline!(orders().withColumn("doubled", |o| o.amount * 2.0).show())?;
    Ok(())
}

#[test]
fn fixed() {
    let wider = pipeline!(orders().map(|o| row! { doubled: o.amount * 2.0, #[flatten] o }));
    assert_eq!(wider.schema().fields().len(), 6);
}
