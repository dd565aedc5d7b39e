use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let floor = 15_i64;
    let _ = rows(orders()).into_iter().filter(|o| o.amount > floor); // mistake
    let _ = pipeline!(orders().filter(|o| o.amount > floor)); // mistake
}

#[test]
fn fixed() {
    let floor = 15_i64;
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > floor as f64))).len(), 1);
}
