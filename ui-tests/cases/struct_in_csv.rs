use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    #[derive(Clone, Encoder)]
    struct Sale {
        total: f64,
        customer: Customer,
    }
    spark().create_dataset(Vec::<Sale>::new()).write().csv("out")?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    #[derive(Clone, Encoder)]
    struct Sale {
        total: f64,
        #[encoder(flatten)]
        customer: Customer,
    }
    let folder = tempfile::tempdir()?;
    let sales = pipeline!(customers().map(|customer| Sale { total: 1.5, customer }));
    sales.write().single_file().csv(folder.path().join("out.csv"))?;
    assert_eq!(
        std::fs::read_to_string(folder.path().join("out.csv"))?,
        "total,id,name\n1.5,7,Ada\n"
    );
    Ok(())
}
