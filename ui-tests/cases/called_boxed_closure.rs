use ui_tests::*;

#[cfg(not(test))]
fn main() {
    struct Rules {
        keep: Box<dyn Fn(i64) -> bool>,
    }
    let rules = Rules { keep: Box::new(|id| id > 1) };
    rows(pipeline!(orders().filter(|o| (rules.keep)(o.id))));
}

#[test]
fn fixed() {
    fn keep(id: i64) -> bool {
        id > 1
    }
    assert_eq!(rows(pipeline!(orders().filter(|o| keep(o.id)))).len(), 1);
}
