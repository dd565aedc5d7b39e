//! Sizes of memory as text.

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A size such as `1.5 GiB`.
pub fn format_size(bytes: usize) -> String {
    let power = (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    let number = format!("{:.1}", bytes as f64 / (1_u64 << (10 * power)) as f64);
    format!("{} {}", number.trim_end_matches(".0"), UNITS[power])
}

/// Reads a size such as `2GiB`, `1.5 GB` or Spark's `512m`. As in Spark, every unit is a power of 1024.
pub fn parse_size(text: &str) -> Option<usize> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix)?;
    let bytes = number.trim().parse::<f64>().ok()? * (1_u64 << (10 * power)) as f64;
    (bytes >= 1.0).then_some(bytes as usize)
}
