use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Person {
        name: std::rc::Rc<str>,
    }
    stored(Person { name: "Ada".into() });
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Person {
        name: String,
    }
    assert_eq!(stored(Person { name: "Ada".into() }).name, "Ada");
}
