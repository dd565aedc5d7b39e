use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    pipeline!(orders().map(|o| row! { id: o.id, tags: vec![o.region] }).write().csv("out"))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    pipeline!(
        orders()
            .map(|o| row! { id: o.id, tags: vec![o.region] })
            .write()
            .json(folder.path().join("out"))
    )?;
    assert!(folder.path().join("out/_SUCCESS").exists());
    Ok(())
}
