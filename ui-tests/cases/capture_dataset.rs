use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let customers = customers();
    rows(pipeline!(orders().filter(|o| customers.collect().unwrap()[0].id == o.customer_id)));
}

#[test]
fn fixed() -> Result<()> {
    let customers = customers().broadcast()?;
    assert_eq!(rows(pipeline!(orders().filter(|o| customers[0].id == o.customer_id))).len(), 2);
    Ok(())
}
