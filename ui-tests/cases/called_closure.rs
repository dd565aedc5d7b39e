use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let rate = 2.0;
    let convert = |amount: f64| amount * rate;
    rows(pipeline!(orders().map(|o| convert(o.amount))));
}

#[test]
fn fixed() {
    fn convert(amount: f64, rate: f64) -> f64 {
        amount * rate
    }
    let rate = 2.0;
    assert_eq!(rows(pipeline!(orders().map(|o| convert(o.amount, rate)))), [20.0, 40.0]);
}
