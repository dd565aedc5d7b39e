use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().map(|o| o.region.trim())));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| o.region.trim().to_owned()))), ["north", "south"]);
}
