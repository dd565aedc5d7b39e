use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone)]
    struct Total(f64);
    let _ = pipeline!(orders().fold(Total(0.0), |t, o| Total(t.0 + o.amount), |a, b| Total(a.0 + b.0)));
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Total(f64);
    let total = pipeline!(orders().fold(Total(0.0), |t, o| Total(t.0 + o.amount), |a, b| Total(a.0 + b.0)));
    assert_eq!(total.unwrap().0, 30.0);
}
