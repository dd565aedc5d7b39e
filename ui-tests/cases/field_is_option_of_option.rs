use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Patch {
        note: Option<Option<String>>,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Patch {
        note: Option<String>,
    }
    assert_eq!(stored(Patch { note: None }).note, None);
}
