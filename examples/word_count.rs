//! The most frequent words of some text files.
//!
//! `cargo run --release --example word_count [TEXT]`

use sparkrs::prelude::*;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().app_name("word count").get_or_create()?;
    let lines = match std::env::args().nth(1) {
        Some(path) => spark.read().text(&path)?,
        None => spark.create_dataset(["to be or not to be", "that is the question", "to sleep"]),
    };
    let counts = pipeline!(
        lines
            .flat_map(|line| line.split_whitespace())
            .map(|word| (word, 1_u64))
            .reduce_by_key(|a, b| a + b)
            .sort_by(|(word, count)| (desc(count), word))
    );
    for (word, count) in counts.take(5)? {
        println!("{count:>8} {word}");
    }
    Ok(())
}
