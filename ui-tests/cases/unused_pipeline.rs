use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[deny(unused_must_use)]
    {
        pipeline!(orders().map(|o| o.id));
    }
}

#[test]
fn fixed() -> Result<()> {
    assert_eq!(pipeline!(orders().map(|o| o.id).collect())?, [1, 2]);
    Ok(())
}
