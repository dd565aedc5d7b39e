use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let (rate, lock) = (std::rc::Rc::new(2.0_f64), std::sync::Mutex::new(1_i64));
    rows(pipeline!(
        orders()
            .filter(|o| o.id > *lock.lock().unwrap()) // mistake
            .map(|o| o.amount * *rate) // mistake
    ));
}

#[test]
fn fixed() {
    let (rate, floor) = (2.0, 1);
    assert_eq!(rows(pipeline!(orders().filter(|o| o.id > floor).map(|o| o.amount * rate))), [40.0]);
}
