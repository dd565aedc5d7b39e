use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    let last = std::cell::Cell::new(0_i64);
    pipeline!(orders().foreach(|o| last.set(o.id)))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    assert_eq!(pipeline!(orders().agg(|o| last(o.id)).single())?, Some(2));
    Ok(())
}
