use ui_tests::*;

#[cfg(not(test))]
fn main() {
    enum Size {
        Small,
        Large,
    }
    rows(pipeline!(orders().sort_by(|o| if o.id > 1 { Size::Small } else { Size::Large })));
}

#[test]
fn fixed() {
    #[derive(Clone, Encoder)]
    enum Size {
        Small,
        Large,
    }
    assert_eq!(
        rows(pipeline!(orders().sort_by(|o| if o.id > 1 { Size::Small } else { Size::Large })))[0]
            .id,
        2
    );
}
