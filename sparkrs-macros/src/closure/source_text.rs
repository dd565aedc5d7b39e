//! Tokens as one line of text, spaced about as rustfmt would, for `explain`.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

pub(super) fn source_text(tokens: TokenStream) -> String {
    let mut text = String::new();
    // Whether the text so far ends in a value, so that an operator after it is binary.
    let mut after_value = false;
    let mut operator = String::new();
    for token in tokens {
        let is_value = !matches!(token, TokenTree::Punct(_));
        match token {
            TokenTree::Punct(punct) => {
                operator.push(punct.as_char());
                if punct.spacing() == Spacing::Joint {
                    continue;
                }
                match operator.as_str() {
                    "," | ";" | ":" => text += &format!("{operator} "),
                    "." | "::" | ".." | "..=" | "!" | "?" => text += &operator,
                    _ if after_value => text += &format!(" {operator} "),
                    _ => text += &operator,
                }
                operator.clear();
            }
            TokenTree::Group(group) => {
                let inner = source_text(group.stream());
                text += &match group.delimiter() {
                    Delimiter::Parenthesis => format!("({inner})"),
                    Delimiter::Bracket => format!("[{inner}]"),
                    Delimiter::Brace => format!(" {{ {inner} }}"),
                    Delimiter::None => inner,
                };
            }
            word => {
                text += &format!(
                    "{}{}{word}",
                    if after_value { " " } else { "" },
                    std::mem::take(&mut operator)
                )
            }
        }
        after_value = is_value;
    }
    text + &operator
}

#[cfg(test)]
mod tests {
    use super::source_text;

    #[test]
    fn text_comes_back_as_it_is_usually_written() {
        for text in [
            "*id < -3",
            "!o.a.is_empty()",
            "(1..=n).contains(&o.b)",
            "o.c as f64 != X::Y",
            "matches!(o.d, \"a  b\" | \"c\")",
        ] {
            assert_eq!(source_text(text.parse().unwrap()), text);
        }
    }
}
