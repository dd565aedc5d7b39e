use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    let seen = std::sync::Arc::new(std::sync::Mutex::new(Vec::<i64>::new()));
    pipeline!(orders().foreach(|o| seen.lock().unwrap().push(o.id)))?;
    Ok(())
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| o.id))), [1, 2]);
}
