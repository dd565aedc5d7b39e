use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Sale {
        amount: f64,
        #[encoder(rename = "amount")]
        total: f64,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Sale {
        amount: f64,
        #[encoder(rename = "sum")]
        total: f64,
    }
    assert_eq!(Sale::schema().fields()[1].name, "sum");
}
