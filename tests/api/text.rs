//! Text files, and what all text formats share: encodings, compression and limits.

use sparkrs::prelude::*;

use crate::samples::{Samples, assert_fails, compressed, utf16};

#[test]
fn lines_are_the_same_with_any_ending_and_mark() {
    let samples = Samples::new();
    let marked = utf16("\u{feff}a \"b\r\n\r\n😀", u16::to_le_bytes);
    for file in
        ["a \"b\n\n😀\n".into(), "a \"b\r\r😀".into(), "\u{feff}a \"b\r\n\r\n😀\r\n".into(), marked]
    {
        assert_eq!(samples.text(file).unwrap(), ["a \"b", "", "😀"]);
    }
}

#[test]
fn bytes_are_never_replaced() {
    let samples = Samples::new();
    assert_fails(samples.text(b"fine\ncaf\xe9\n"), &["input.txt, line 2", ".encoding("]);
    assert_fails(samples.text(b"\xff\xfea\0\n\0\0\xd8b\0"), &["input.txt, line 2", "UTF-16LE"]);
    assert_fails(samples.text(utf16("no mark", u16::to_le_bytes)), &[".encoding(\"utf-16le\")"]);
    assert_fails(samples.text(b"PK\x03\x04rest"), &["input.txt", "workbook"]);
    let lines = samples
        .spark
        .read()
        .encoding("latin1")
        .skip_lines(1)
        .text(samples.file("a", b"x\ncaf\xe9"));
    assert_eq!(lines.unwrap().collect().unwrap(), ["café"]);
}

#[test]
fn compressed_files_are_read_whole_whatever_their_names() {
    let samples = Samples::new();
    for ((ending, first), (_, second)) in compressed("a\nb").into_iter().zip(compressed("c\nd\n")) {
        for name in [format!("lines.txt.{ending}"), "lines".to_owned()] {
            let lines =
                samples.spark.read().text(samples.file(&name, [&first[..], &second].concat()));
            assert_eq!(lines.unwrap().collect().unwrap(), ["a", "bc", "d"], "{name}");
        }
    }
}

#[test]
fn a_compressed_file_that_is_cut_off_is_an_error() {
    let samples = Samples::new();
    for (_, bytes) in compressed(&(0..5000).map(|line| format!("{line}\n")).collect::<String>()) {
        for length in [5, bytes.len() / 2, bytes.len() - 1] {
            assert_fails(samples.text(&bytes[..length]), &["input.txt", "cut off"]);
        }
    }
}

#[test]
fn a_long_file_that_a_second_thread_decodes_has_the_same_lines_and_errors() {
    let samples = Samples::new();
    let lines = Vec::from_iter((0..25_000).map(|line| format!("{line:>99}")));
    let text = lines.join("\n");
    for (ending, bytes) in compressed(&text).into_iter().filter(|(ending, _)| *ending != "bz2") {
        let read =
            |bytes: &[u8]| samples.spark.read().text(samples.file(&format!("a.{ending}"), bytes));
        assert_eq!(read(&bytes).unwrap().collect().unwrap(), lines);
        assert_eq!(read(&bytes).unwrap().take(15_000).unwrap(), lines[..15_000]);
        assert_fails(read(&bytes[..bytes.len() - 9]).unwrap().count(), &["cut off"]);
    }
    let unpaired = [utf16(&format!("\u{feff}{text}"), u16::to_le_bytes), b"\0\xd8b\0".to_vec()];
    assert_fails(samples.text(unpaired.concat()), &["line 25000", "UTF-16LE"]);
}

#[test]
fn written_lines_come_back() {
    let samples = Samples::new();
    let lines = ["a,\"b\"", "", "é"].map(str::to_owned).to_vec();
    samples.spark.create_dataset(lines.clone()).save_as_text_file(samples.path("out")).unwrap();
    assert_eq!(samples.spark.read().text(samples.path("out")).unwrap().collect().unwrap(), lines);
}

#[test]
fn text_is_written_with_gzip_or_zstd() {
    let samples = Samples::new();
    let write = |codec, name| {
        samples.spark.parallelize(0..100_i64, 2).write().compression(codec).csv(samples.path(name))
    };
    for (codec, ending) in [(Compression::Gzip, "csv.gz"), (Compression::Zstd, "csv.zst")] {
        write(codec, ending).unwrap();
        let numbers =
            samples.spark.read().csv::<i64>(samples.path(&format!("{ending}/*.{ending}")));
        assert_eq!(numbers.unwrap().collect().unwrap(), Vec::from_iter(0..100));
    }
    assert_fails(write(Compression::Snappy, "snappy"), &["Snappy", "Compression::Zstd"]);
}

#[test]
fn a_record_over_64_mib_is_refused() {
    let (samples, mut bytes) = (Samples::new(), b"{\"a\":\"\"}\n{\"a\":\"".to_vec());
    bytes.resize(65 << 20, b'x');
    let path = samples.file("long", bytes);
    assert_fails(samples.spark.read().text(&path).unwrap().count(), &["long, line 2", "64 MiB"]);
}
