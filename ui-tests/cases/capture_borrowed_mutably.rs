use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    fn count(counter: &mut u64) {
        *counter += 1;
    }
    let mut counter = 0;
    pipeline!(orders().foreach(|_| count(&mut counter)))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    assert_eq!(orders().count()?, 2);
    Ok(())
}
