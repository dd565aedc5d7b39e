use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    pipeline!(orders().select("id", "region").group_by("region").sum("amount").show())?;
    Ok(())
}

#[test]
fn fixed() {
    let totals = pipeline!(
        orders().select("amount", "region").group_by("region").sum("amount").sort_by("region")
    );
    assert_eq!(rows(totals)[0].sum_amount, 10.0);
}
