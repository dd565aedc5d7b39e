use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Stock {
        #[encoder(unsigned)]
        count: i32,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Stock {
        #[encoder(unsigned)]
        count: u32,
    }
    assert_eq!(stored(Stock { count: u32::MAX }).count, u32::MAX);
}
