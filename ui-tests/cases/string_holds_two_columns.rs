use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().select("id, region")));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().select("id", "region")))[1].region, "south");
}
