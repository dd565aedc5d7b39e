// A program that names the crate, as any real one does, gets its public paths in errors.
use sparkrs as _;
use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(orders().filter(|o| o.amount > 15.0));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > 15.0))).len(), 1);
}
