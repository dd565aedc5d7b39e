use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    struct Sale {
        id: i64,
    }
    let sales = spark().read().csv::<Sale>("sales.csv")?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    #[derive(Clone, Encoder)]
    struct Sale {
        id: i64,
    }
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("sales.csv"), "id\n4\n")?;
    assert_eq!(spark().read().csv::<Sale>(folder.path())?.single()?.id, 4);
    Ok(())
}
