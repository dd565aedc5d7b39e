use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(|_| timestamp!("2026-03-01 25:00:00"))));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().map(|_| timestamp!("2026-03-01 23:00:00").hour()))),
        [23, 23]
    );
}
