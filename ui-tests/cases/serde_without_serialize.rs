use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone)]
    struct Secret(u8);
    #[derive(Clone, Encoder)]
    struct Login {
        #[encoder(serde)]
        secret: Secret,
    }
}

#[test]
fn fixed() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Secret(u8);
    #[derive(Clone, Encoder)]
    struct Login {
        #[encoder(serde)]
        secret: Secret,
    }
    assert_eq!(stored(Login { secret: Secret(4) }).secret.0, 4);
}
