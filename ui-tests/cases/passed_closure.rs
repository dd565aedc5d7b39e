use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let floor = 15.0;
    let large = |o: &Order| o.amount > floor;
    rows(pipeline!(orders().filter(large)));
}

#[test]
fn fixed() {
    let floor = 15.0;
    let large = func!(|o: &Order| o.amount > floor);
    assert_eq!(rows(pipeline!(orders().filter(large))).len(), 1);
}
