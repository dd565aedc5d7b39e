use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let mutex = std::sync::Mutex::new(2.0);
    let guard = mutex.lock().unwrap();
    rows(pipeline!(orders().map(|o| o.amount * *guard)));
}

#[test]
fn fixed() {
    static RATE: std::sync::Mutex<f64> = std::sync::Mutex::new(2.0);
    assert_eq!(rows(pipeline!(orders().map(|o| o.amount * *RATE.lock().unwrap()))), [20.0, 40.0]);
}
