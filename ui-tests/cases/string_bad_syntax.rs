use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("amount > > 15 AND id = 2").map(|o| o.id)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter("amount > 15 AND id = 2").map(|o| o.id))), [2]);
}
