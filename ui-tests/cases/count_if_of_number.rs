use ui_tests::*;

#[cfg(not(test))]
fn main() {
    rows(pipeline!(orders().agg(|o| count_if(o.amount))));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().agg(|o| count_if(o.amount > 15.0)))), [1]);
}
