use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    #[derive(Clone)]
    struct Total {
        amount: f64,
    }
    pipeline!(orders().map(|o| Total { amount: o.amount }).filter(|t| t.amount > 15.0).show())?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    #[derive(Clone, Encoder)]
    struct Total {
        amount: f64,
    }
    assert_eq!(
        pipeline!(
            orders().map(|o| Total { amount: o.amount }).filter(|t| t.amount > 15.0).count()
        )?,
        1
    );
    Ok(())
}
