use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let floor = 15.0;
    let _ = rows(orders()).into_iter().filter(|o| o.amount > flor); // mistake
    let _ = pipeline!(orders().filter(|o| o.amount > flor)); // mistake
}

#[test]
fn fixed() {
    let floor = 15.0;
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > floor))).len(), 1);
}
