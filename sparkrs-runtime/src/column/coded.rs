//! Copying strings from many columns into one, and keeping their codes where that is smaller.

use super::{Span, Strings, StringsBuilder};

/// Strings that are copied from other columns. A small dictionary is copied in place of the values
/// that use it, so what follows a shuffle still works once for each entry.
#[derive(Debug, Default)]
pub(super) struct CodedBuilder {
    entries: StringsBuilder,
    /// Each value's entry. Without codes, each entry is a value.
    codes: Option<Vec<u32>>,
    /// The dictionary that was copied last, and the position of its first entry.
    copied: Option<(Strings, u32)>,
}

impl CodedBuilder {
    pub(super) fn bytes(&self) -> usize {
        self.entries.bytes() + self.codes.as_deref().map_or(0, size_of_val)
    }

    /// Adds the values of `source` at `rows`.
    pub(super) fn extend(&mut self, source: &Strings, rows: impl ExactSizeIterator<Item = usize>) {
        match source.codes().and_then(|from| Some((from, self.first_entry(source, rows.len())?))) {
            Some((from, first)) => {
                self.codes.get_or_insert_default().extend(rows.map(|row| first + from[row]))
            }
            None => self.add_entries(|entries| entries.extend(source, rows)),
        }
    }

    /// Adds `count` empty strings.
    pub(super) fn pad(&mut self, count: usize) {
        self.add_entries(|entries| (0..count).for_each(|_| entries.push_str("")));
    }

    /// Adds values that each have an entry of their own.
    fn add_entries(&mut self, add: impl FnOnce(&mut StringsBuilder)) {
        let first = self.entries.len() as u32;
        add(&mut self.entries);
        if let Some(codes) = &mut self.codes {
            codes.extend(first..self.entries.len() as u32);
        }
    }

    /// Where the dictionary of `source` is among the entries, if it is worth copying for `rows` rows.
    fn first_entry(&mut self, source: &Strings, rows: usize) -> Option<u32> {
        if let Some((_, first)) =
            self.copied.as_ref().filter(|(copied, _)| copied.shares_dictionary(source))
        {
            return Some(*first);
        }
        let (spans, first) = (source.spans(), self.entries.len() as u32);
        let size = |span: &Span| size_of::<Span>() + span.len as usize;
        let is_long = || spans.iter().map(size).sum::<usize>() > rows * size_of::<Span>();
        // Long entries are worth it only if each is used often.
        if spans.len() >= rows || 16 * spans.len() > rows && is_long() {
            return None;
        }
        let dictionary = source.dictionary();
        self.codes.get_or_insert_with(|| (0..first).collect());
        self.entries.extend(&dictionary, 0..spans.len());
        self.copied = Some((dictionary, first));
        Some(first)
    }

    pub(super) fn finish(mut self) -> Strings {
        let entries = self.entries.finish();
        match self.codes {
            Some(codes) => entries.with_codes(codes.into()),
            None => entries,
        }
    }
}
