//! `LIKE`: `%` stands for any text, `_` for any one character, and `\` takes the next as it is.

/// What a pattern asks for.
#[derive(Clone, Copy)]
pub(super) enum Pattern<'a> {
    Equal(&'a str),
    Start(&'a str),
    End(&'a str),
    Inside(&'a str),
    Other(&'a str),
}

impl<'a> Pattern<'a> {
    #[inline]
    pub(super) fn new(pattern: &'a str) -> Self {
        let is_plain = |part: &str| !part.bytes().any(|byte| matches!(byte, b'%' | b'_' | b'\\'));
        let after_start = pattern.strip_prefix('%');
        let rest = after_start.unwrap_or(pattern);
        let before_end = rest.strip_suffix('%');
        let middle = before_end.unwrap_or(rest);
        match (after_start, before_end) {
            _ if !is_plain(middle) => Self::Other(pattern),
            (None, None) => Self::Equal(middle),
            (None, Some(_)) => Self::Start(middle),
            (Some(_), None) => Self::End(middle),
            (Some(_), Some(_)) => Self::Inside(middle),
        }
    }

    /// Whether all of `text` matches.
    #[inline]
    pub(super) fn matches(self, text: &str) -> bool {
        match self {
            Self::Equal(part) => text == part,
            Self::Start(part) => text.starts_with(part),
            Self::End(part) => text.ends_with(part),
            Self::Inside(part) => text.contains(part),
            Self::Other(pattern) => backtrack(text, pattern),
        }
    }
}

/// Only the latest `%` ever has to take more, so the time is at most the product of the lengths.
fn backtrack(text: &str, pattern: &str) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    let mut retry = None;
    loop {
        let matched = match pattern.next() {
            Some('%') => {
                retry = Some((text.clone(), pattern.clone()));
                true
            }
            Some('_') => text.next().is_some(),
            Some('\\') => text.next() == pattern.next().or(Some('\\')),
            Some(wanted) => text.next() == Some(wanted),
            None if text.as_str().is_empty() => return true,
            None => false,
        };
        if !matched {
            let Some((skipped, after)) = &mut retry else { return false };
            if skipped.next().is_none() {
                return false;
            }
            (text, pattern) = (skipped.clone(), after.clone());
        }
    }
}
