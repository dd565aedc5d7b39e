use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().select("region + 1 AS next")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| format!("{}1", o.region)))), ["north1", "south1"]);
}
