use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone)]
    struct Address {
        city: String,
    }
    #[derive(Clone, Encoder)]
    struct Person {
        addresses: Vec<Address>,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Address {
        city: String,
    }
    #[derive(Clone, Encoder)]
    struct Person {
        addresses: Vec<Address>,
    }
    assert_eq!(
        stored(Person { addresses: vec![Address { city: "Oslo".into() }] }).addresses[0].city,
        "Oslo"
    );
}
