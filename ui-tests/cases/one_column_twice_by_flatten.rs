use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Sale {
        #[encoder(flatten)]
        order: Order,
        #[encoder(flatten)]
        customer: Customer,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Sale {
        #[encoder(flatten)]
        order: Order,
        customer: Customer,
    }
    assert_eq!(Sale::schema().fields().len(), 6);
}
