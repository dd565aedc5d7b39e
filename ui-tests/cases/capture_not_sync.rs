use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let (_, inbox) = std::sync::mpsc::channel::<i64>();
    rows(pipeline!(orders().map(|_| inbox.try_recv().is_ok())));
}

#[test]
fn fixed() {
    let received = pipeline!(orders().map_partitions(|rows| {
        let (_, inbox) = std::sync::mpsc::channel::<i64>();
        rows.map(move |_| inbox.try_recv().is_ok())
    }));
    assert_eq!(rows(received), [false, false]);
}
