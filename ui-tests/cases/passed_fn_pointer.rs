use ui_tests::*;

fn id(order: Order) -> i64 {
    order.id
}

#[cfg(not(test))]
fn main() {
    let key: fn(Order) -> i64 = id;
    rows(pipeline!(orders().map(key)));
}

#[test]
fn fixed() {
    assert_eq!(rows(pipeline!(orders().map(id))), [1, 2]);
}
