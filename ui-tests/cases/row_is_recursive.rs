use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Node {
        children: Vec<Node>,
    }
    stored(Node { children: Vec::new() });
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder, serde::Serialize, serde::Deserialize)]
    struct Node {
        #[encoder(serde)]
        children: Vec<Node>,
    }
    assert_eq!(stored(Node { children: vec![Node { children: Vec::new() }] }).children.len(), 1);
}
