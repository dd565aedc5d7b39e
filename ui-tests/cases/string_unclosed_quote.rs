use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("region = 'north")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter("region = 'north'"))).len(), 1);
}
