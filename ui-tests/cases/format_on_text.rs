use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Sale {
        #[encoder(format = "%d/%m/%Y")]
        day: String,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Sale {
        #[encoder(format = "%d/%m/%Y")]
        day: Option<Date>,
    }
    assert_eq!(stored(Sale { day: None }).day, None);
}
