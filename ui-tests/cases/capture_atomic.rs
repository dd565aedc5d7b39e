use ui_tests::*;

#[cfg(not(test))]
fn main() {
    let count = std::sync::atomic::AtomicU64::new(0);
    rows(pipeline!(orders().map(|_| count.fetch_add(1, std::sync::atomic::Ordering::Relaxed))));
}

#[test]
fn fixed() -> Result<()> {
    assert_eq!(orders().count()?, 2);
    Ok(())
}
