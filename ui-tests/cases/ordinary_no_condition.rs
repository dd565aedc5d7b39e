use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let _ = rows(orders()).into_iter().filter(|o| o.amount); // mistake
    let _ = pipeline!(orders().filter(|o| o.amount)); // mistake
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount != 0.0))).len(), 2);
}
