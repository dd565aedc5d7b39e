use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let large = func!(|o: &Order| o.amount);
    rows(pipeline!(orders().filter(large)));
}

#[test]
fn fixed() {
    let large = func!(|o: &Order| o.amount > 15.0);
    assert_eq!(rows(pipeline!(orders().filter(large))).len(), 1);
}
