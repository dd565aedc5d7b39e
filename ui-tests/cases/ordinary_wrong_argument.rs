use ui_tests::*;

fn double(amount: f64) -> f64 {
    amount * 2.0
}

#[cfg(not(test))]
fn main() {
    let _ = rows(orders()).into_iter().map(|o| double(o.id)); // mistake
    let _ = pipeline!(orders().map(|o| double(o.id))); // mistake
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| double(o.amount)))), [20.0, 40.0]);
}
