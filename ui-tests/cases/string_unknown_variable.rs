use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let floor = 15;
    rows(pipeline!(orders().filter("amount > :flor")));
}

#[test]
fn fixed() {
    let floor = 15;
    assert_eq!(rows(pipeline!(orders().filter("amount > :floor"))).len(), 1);
}
