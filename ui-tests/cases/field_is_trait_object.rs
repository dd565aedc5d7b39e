use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Event {
        payload: std::sync::Arc<dyn std::fmt::Display>,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, PartialEq, Encoder)]
    enum Payload {
        Click,
        View,
    }
    #[derive(Clone, Encoder)]
    struct Event {
        payload: Payload,
    }
    assert!(stored(Event { payload: Payload::View }).payload == Payload::View);
}
