use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    #[encoder(rename_all = "camel")]
    struct Sale {
        unit_price: f64,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    #[encoder(rename_all = "camelCase")]
    struct Sale {
        unit_price: f64,
    }
    assert_eq!(Sale::schema().fields()[0].name, "unitPrice");
}
