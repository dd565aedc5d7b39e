use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().select("DATE '2026-02-30' AS day")));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().select("DATE '2026-02-28' AS day")))[0].day,
        date!("2026-02-28")
    );
}
