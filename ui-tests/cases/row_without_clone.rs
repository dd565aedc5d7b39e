use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Encoder)]
    struct Sale {
        id: i64,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Sale {
        id: i64,
    }
    assert_eq!(stored(Sale { id: 4 }).id, 4);
}
