// A program that names the crate, as any real one does, gets its public paths in errors.
use sparkrs as _;
use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(orders().filter("amount > 15"));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter("amount > 15"))).len(), 1);
}
