use ui_tests::*;

#[cfg(not(test))]
fn main() {
    #[derive(Clone, Encoder)]
    struct Visit {
        page: &'static str,        // mistake
        took: std::time::Duration, // mistake
    }
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    struct Visit {
        page: String,
        #[encoder(serde)]
        took: std::time::Duration,
    }
    let visit = stored(Visit { page: "/".into(), took: std::time::Duration::from_secs(2) });
    assert_eq!((&*visit.page, visit.took.as_secs()), ("/", 2));
}
