use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().flatMap(|o| 0..o.id).map(|n| n + 1)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().flat_map(|o| 0..o.id).map(|n| n + 1))), [1, 1, 2]);
}
