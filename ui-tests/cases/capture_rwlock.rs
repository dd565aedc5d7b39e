use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let rate = &std::sync::RwLock::new(2.0);
    rows(pipeline!(orders().map(|o| o.amount * *rate.read().unwrap())));
}

#[test]
fn fixed() {
    static RATE: std::sync::RwLock<f64> = std::sync::RwLock::new(2.0);
    assert_eq!(rows(pipeline!(orders().map(|o| o.amount * *RATE.read().unwrap()))), [20.0, 40.0]);
}
