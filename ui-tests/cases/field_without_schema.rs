use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Visit {
        id: i64,
        from: std::net::Ipv4Addr,
    }
    stored(Visit { id: 1, from: std::net::Ipv4Addr::LOCALHOST });
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Visit {
        #[encoder(serde)]
        from: std::net::Ipv4Addr,
    }
    assert!(stored(Visit { from: std::net::Ipv4Addr::LOCALHOST }).from.is_loopback());
}
