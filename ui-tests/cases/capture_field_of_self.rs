use ui_tests::*;

#[cfg(not(test))]
fn main() {
    struct Report {
        started: std::time::Instant,
    }
    impl Report {
        fn timed(&self) -> Dataset<bool> {
            pipeline!(orders().map(|_| self.started.elapsed().is_zero()))
        }
    }
}

#[test]
fn fixed() {
    let timed = pipeline!(orders().map_partitions(|rows| {
        let started = std::time::Instant::now();
        rows.map(move |_| started.elapsed().as_secs() < 3600)
    }));
    assert_eq!(rows(timed), [true, true]);
}
