use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().flat_map_groups(|_, rows| [rows.count()])));
}

#[test]
fn fixed() {
    let sizes = pipeline!(orders().group_by(|_| ()).flat_map_groups(|(), rows| [rows.count()]));
    assert_eq!(rows(sizes), [2]);
}
