//! What a column's values say of a struct's field: its type, its nulls, and the pattern or the
//! decimal mark with which its text would be dates or numbers.

use std::sync::LazyLock;

use super::Cells;
use super::infer::{Evidence, is_code};
use super::numbers::{DecimalMark, plain};
use super::parse::{Spelling, float, means_missing};
use crate::schema::{DataType, Field};
use crate::values::text;

/// The spellings of dates and times that are read only by a `format`.
static PATTERNS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut patterns = vec!["%d-%b-%y".to_owned()];
    for time in ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"] {
        for (first, second) in [('d', 'm'), ('m', 'd')] {
            for (mark, year) in "/.-".chars().flat_map(|mark| [(mark, 'Y'), (mark, 'y')]) {
                patterns.push(format!("%{first}{mark}%{second}{mark}%{year}{time}"));
            }
        }
    }
    patterns
});

/// What numbers the values have been with one decimal mark, from the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Numbers {
    Whole,
    Fractions,
    Not,
}

/// What is known of a column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    pub evidence: Evidence,
    /// Some value is null whatever the type.
    pub nulls: bool,
    /// Some value is more than a word for "missing".
    filled: bool,
    /// With a point, and with a comma.
    numbers: [Numbers; 2],
    /// A bit for each of [`PATTERNS`] that every value follows.
    patterns: u64,
}

impl Default for Profile {
    fn default() -> Self {
        let (evidence, numbers) = (Evidence::default(), [Numbers::Whole; 2]);
        let patterns = (1 << PATTERNS.len()) - 1;
        Self { evidence, nulls: false, filled: false, numbers, patterns }
    }
}

impl Profile {
    pub fn observe_cells(&mut self, cells: &Cells, spelling: &Spelling) {
        self.evidence.observe_cells(cells, spelling);
        let mut found = cells.spans.iter().map(|span| &cells.text.bytes()[span.range()]);
        self.nulls = self.nulls
            || cells.valid.as_ref().is_some_and(|valid| valid.contains(&false))
            || !spelling.null_values.is_empty() && found.clone().any(|x| spelling.is_null_value(x));
        let mut scratch = Vec::new();
        while (self.patterns != 0 || self.numbers != [Numbers::Not; 2])
            && let Some(found) = found.next()
        {
            self.try_readings(found, spelling, &mut scratch);
        }
    }

    /// Takes in one value that its format says is text, and so is no number.
    pub fn observe_text(&mut self, found: &[u8], spelling: &Spelling) {
        self.numbers = [Numbers::Not; 2];
        self.evidence.observe(found, spelling, &mut Vec::new());
        self.try_readings(found, spelling, &mut Vec::new());
    }

    fn try_readings(&mut self, found: &[u8], spelling: &Spelling, scratch: &mut Vec<u8>) {
        let text = found.trim_ascii();
        if means_missing(text) || spelling.is_null_value(found) {
            self.evidence.missing = true;
            return;
        }
        self.filled = true;
        if text.len() < 16 && text.iter().all(u8::is_ascii_digit) && !is_code(text) {
            self.patterns = 0;
            return;
        }
        for (numbers, mark) in self.numbers.iter_mut().zip([DecimalMark::Point, DecimalMark::Comma])
        {
            if *numbers != Numbers::Not {
                *numbers = number(text, mark, scratch).max(*numbers);
            }
        }
        let mut untried = self.patterns;
        while untried != 0 {
            let index = untried.trailing_zeros();
            untried &= untried - 1;
            if text::parse_timestamp_with(text, &PATTERNS[index as usize], &spelling.zone).is_err()
            {
                self.patterns &= !(1 << index);
            }
        }
    }

    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Self {
            evidence: self.evidence.merge(other.evidence),
            nulls: self.nulls | other.nulls,
            filled: self.filled | other.filled,
            numbers: [0, 1].map(|mark| self.numbers[mark].max(other.numbers[mark])),
            patterns: self.patterns & other.patterns,
        }
    }

    /// The type that holds every value, if they are numbers with this decimal mark.
    pub fn as_numbers(&self, comma: bool) -> Option<DataType> {
        match self.numbers[usize::from(comma)] {
            Numbers::Whole if self.filled => Some(DataType::Long),
            Numbers::Fractions => Some(DataType::Double),
            _ => None,
        }
    }

    /// The field `name` of type `found`. Text becomes dates if they have one reading, and gets a
    /// note if they have several.
    pub fn field(&self, name: &str, found: DataType, notes: &mut Vec<String>) -> Field {
        // The next file may have greater numbers.
        let found = if found == DataType::Integer { DataType::Long } else { found };
        let mut field = Field::new(name, found);
        let fits = |(index, _): &(usize, _)| self.filled && self.patterns >> index & 1 == 1;
        let patterns: Vec<_> = PATTERNS.iter().enumerate().filter(fits).map(|(_, p)| p).collect();
        if let (DataType::String, [first, rest @ ..]) = (&field.data_type, &patterns[..]) {
            let (data_type, rust) = match first.contains(':') {
                true => (DataType::Timestamp, "Timestamp"),
                false => (DataType::Date, "Date"),
            };
            if rest.is_empty() && first.contains("%Y") {
                (field.data_type, field.options.format) = (data_type, Some(first.to_string()));
            } else {
                let doubt = if rest.is_empty() { "the century" } else { "which is the month" };
                let attribute = |pattern| format!("`#[encoder(format = {pattern:?})]`");
                let attributes: Vec<_> = patterns.iter().map(attribute).collect();
                notes.push(format!(
                    "{name:?} is left as text, as its dates do not tell {doubt}. It can be a \
                     `{rust}` with {}.",
                    attributes.join(" or ")
                ));
            }
        }
        field.nullable = self.nulls || self.evidence.missing && field.data_type != DataType::String;
        field
    }
}

/// What `text` is with `mark`, if a number keeps all of it.
fn number(text: &[u8], mark: DecimalMark, scratch: &mut Vec<u8>) -> Numbers {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let digits = unsigned.iter().filter(|byte| byte.is_ascii_digit()).count();
    let marks = unsigned.iter().filter(|byte| b".,".contains(byte)).count();
    if digits + marks < unsigned.len() || is_code(unsigned) {
        return Numbers::Not;
    }
    match plain(text, mark, scratch) {
        Ok(number) if float::<f64>(number).is_err() => Numbers::Not,
        Ok(number) if number.contains(&b'.') => Numbers::Fractions,
        Ok(_) if digits < 16 => Numbers::Whole,
        _ => Numbers::Not,
    }
}
