use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Sale {
        #[encoder(renmae = "Amount")]
        amount: f64,
    }
    stored(Sale { amount: 1.0 });
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Sale {
        #[encoder(rename = "Amount")]
        amount: f64,
    }
    assert_eq!(Sale::schema().fields()[0].name, "Amount");
}
