use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let wanted = ["north", "east"];
    rows(pipeline!(orders().filter(|o| wanted.contains(&o.region.as_str()))));
}

#[test]
fn fixed() {
    let wanted = ["north", "east"].map(String::from);
    assert_eq!(rows(pipeline!(orders().filter(|o| wanted.contains(&o.region)))).len(), 1);
}
