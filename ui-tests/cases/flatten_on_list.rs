use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Basket {
        #[encoder(flatten)]
        orders: Vec<Order>,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Basket {
        orders: Vec<Order>,
    }
    assert_eq!(Basket::schema().fields()[0].name, "orders");
}
