use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Person<'a> {
        name: std::borrow::Cow<'a, str>,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Person {
        name: String,
    }
    assert_eq!(stored(Person { name: "Ada".into() }).name, "Ada");
}
