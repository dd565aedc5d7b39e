use ui_tests::*;

struct Limits {
    floor: f64,
}

#[cfg(not(test))]
fn main() {
    let limits = &Limits { floor: 15.0 };
    rows(pipeline!(orders().filter(|o| o.amount > limits.flor)));
}

#[test]
fn fixed() {
    let limits = &Limits { floor: 15.0 };
    assert_eq!(rows(pipeline!(orders().filter(|o| o.amount > limits.floor))).len(), 1);
}
