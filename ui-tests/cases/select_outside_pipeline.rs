// A program that names the crate, as any real one does, gets its public paths in errors.
use sparkrs as _;
use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(orders().select("amount"));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().select("amount"))).len(), 2);
}
