use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    let mut largest = [0.0; 2];
    pipeline!(orders().foreach(|o| largest[0] = o.amount))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    assert_eq!(pipeline!(orders().agg(|o| max(o.amount)).single())?, Some(20.0));
    Ok(())
}
