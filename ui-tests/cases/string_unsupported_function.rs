use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().filter("id > 0 AND upper(region) = 'NORTH'")));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().filter(|o| o.id > 0 && o.region.to_uppercase() == "NORTH"))).len(),
        1
    );
}
