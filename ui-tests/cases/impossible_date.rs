use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let _ = date!("2026-02-30");
}

#[test]
fn fixed() {
    assert_eq!(date!("2026-02-28").day(), 28);
}
