use ui_tests::*;

fn load() -> Result<Dataset<Order>> {
    Ok(orders())
}

#[cfg(not(test))]
fn main() {
    rows(pipeline!(load().map(|o| o.id)));
}

#[test]
fn fixed() -> Result<()> {
    assert_eq!(rows(pipeline!(load()?.map(|o| o.id))), [1, 2]);
    Ok(())
}
