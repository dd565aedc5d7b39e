use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let _ = rows(orders()).into_iter().filter(|o| o.amuont > 15.0); // mistake
    let _ = pipeline!(orders().filter(|o| o.amuont > 15.0)); // mistake
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > 15.0))).len(), 1);
}
