use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    enum Shape {
        Point,
        Circle(f64),
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Debug, PartialEq, Encoder, serde::Serialize, serde::Deserialize)]
    #[encoder(serde)]
    enum Shape {
        Point,
        Circle(f64),
    }
    assert_eq!(stored(Shape::Circle(2.0)), Shape::Circle(2.0));
}
