use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().try_map(|o| Ok(o.region.find('t')? + 1))));
}

#[test]
fn fixed() {
    assert_eq!(
        rows(pipeline!(orders().try_map(|o| Ok(o.region.find('t').ok_or("no t")? + 1)))),
        [4, 4]
    );
}
