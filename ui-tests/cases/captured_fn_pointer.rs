use ui_tests::*;

fn length(note: String) -> usize {
    note.len()
}

#[cfg(not(test))]
fn main() {
    let measure: fn(String) -> usize = length;
    rows(pipeline!(orders().map(|o| o.note.map(measure))));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(|o| o.note.map(length)))), [None, None]);
}
