use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Reading {
        value: *const f64,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Reading {
        value: f64,
    }
    assert_eq!(stored(Reading { value: 0.5 }).value, 0.5);
}
