use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone)]
    struct Cache(u8);
    #[derive(Clone, Encoder)]
    struct Page {
        id: i64,
        #[encoder(skip)]
        cache: Cache,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Default)]
    struct Cache(u8);
    #[derive(Clone, Encoder)]
    struct Page {
        id: i64,
        #[encoder(skip)]
        cache: Cache,
    }
    assert_eq!(stored(Page { id: 1, cache: Cache(4) }).cache.0, 0);
}
