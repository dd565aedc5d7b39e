use ui_tests::*;

struct Formatter {
    prefix: &'static str,
}

impl Formatter {
    fn format(&self, id: i64) -> String {
        format!("{}{id}", self.prefix)
    }
}

#[cfg(not(test))]
fn main() {
    let formatter = Formatter { prefix: "#" };
    rows(pipeline!(orders().map(|o| formatter.format(o.id))));
}

#[test]
fn fixed() {
    static FORMATTER: Formatter = Formatter { prefix: "#" };
    assert_eq!(rows(pipeline!(orders().map(|o| FORMATTER.format(o.id)))), ["#1", "#2"]);
    assert_eq!(
        rows(pipeline!(orders().map(|o| Formatter { prefix: "n" }.format(o.id)))),
        ["n1", "n2"]
    );
}
