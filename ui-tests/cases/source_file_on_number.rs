use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Line {
        #[encoder(source_file)]
        file: i64,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Line {
        #[encoder(source_file)]
        file: String,
    }
    assert_eq!(stored(Line { file: "a.csv".into() }).file, "a.csv");
}
