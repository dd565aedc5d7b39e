use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let lists = pipeline!(orders().map(|o| (vec![o.amount],)));
    let _ = pipeline!(lists.map(|l| l.1.iter().any(|amount| *amount > 15.0))); // mistake
}

#[test]
fn fixed() {
    let lists = pipeline!(orders().map(|o| (vec![o.amount],)));
    let large = pipeline!(lists.filter(|l| l.0.iter().any(|amount| *amount > 15.0)));
    assert_eq!(rows(large).len(), 1);
}
