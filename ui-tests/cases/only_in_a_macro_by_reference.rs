use ui_tests::*;

macro_rules! scaled {
    ($value:expr, $by:expr) => {
        $value * $by
    };
}

#[cfg(not(test))]
fn main() {
    let rates = &(2.0, 3.0);
    rows(pipeline!(orders().map(|o| scaled!(o.amount, rates.0))));
}

#[test]
fn fixed() {
    let rates = &(2.0, 3.0);
    let scaled = pipeline!(orders().map(|o| {
        let rates = rates;
        scaled!(o.amount, rates.0)
    }));
    assert_eq!(rows(scaled), [20.0, 40.0]);
}
