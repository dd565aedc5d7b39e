use ui_tests::*;

macro_rules! scaled {
    ($value:expr, $by:expr) => {
        $value * $by
    };
}

#[cfg(not(test))]
fn main() {
    let rate = 2.0;
    rows(pipeline!(orders().map(|o| scaled!(o.amount, rate))));
}

#[test]
fn fixed() {
    let rate = 2.0;
    let scaled = pipeline!(orders().map(|o| {
        let rate = rate;
        scaled!(o.amount, rate)
    }));
    assert_eq!(rows(scaled), [20.0, 40.0]);
}
