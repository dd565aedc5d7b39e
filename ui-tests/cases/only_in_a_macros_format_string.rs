use ui_tests::*;

macro_rules! label { ($($format:tt)*) => { format!($($format)*) }; }

#[cfg(not(test))]
fn main() {
    let prefix = String::from("#");
    rows(pipeline!(orders().map(|o| label!("{prefix}{}", o.id))));
}

#[test]
fn fixed() {
    let prefix = String::from("#");
    let labels = pipeline!(orders().map(|o| {
        let prefix = prefix;
        label!("{prefix}{}", o.id)
    }));
    assert_eq!(rows(labels), ["#1", "#2"]);
}
