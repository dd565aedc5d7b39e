//! The Rust source that declares an input's rows and reads them.
//!
//! Text from the input gets into it only as an identifier that `names` made, as a string literal,
//! or escaped in a line comment.

use std::collections::HashSet;
use std::path::PathBuf;

use sparkrs_runtime::error::{Error, ErrorKind, Result};
use sparkrs_runtime::formats::{BadRows, Format, TextOptions};
use sparkrs_runtime::schema::{DataType, Field};

use crate::input::{Input, Source};
use crate::{names, terminal};

/// The columns within which rustfmt keeps a line.
const WIDTH: usize = 100;

/// What the rows of `input` are called, in snake case.
pub fn plural(input: &Input) -> String {
    match &input.source {
        Source::Files { paths, .. } => names::of_path(&paths[0]),
        Source::Postgres { table, .. } if table.trim().contains(' ') => names::of_table(""),
        Source::Postgres { table, .. } => {
            names::of_table(table.rsplit('.').next().unwrap_or(table))
        }
    }
}

/// A module with the structs for the rows of `input`, and a function `read_…` that reads them.
pub fn reader(input: &Input) -> Result<String> {
    let (plural, mut structs) = (plural(input), Structs::default());
    let row = match input.format() {
        Some(Format::Text) => "String".to_owned(),
        _ => structs.declare(&names::of_struct(&plural, true), &input.columns, false),
    };
    let imports = if structs.has_maps { "use std::collections::BTreeMap;\n\n" } else { "" };
    let notes: String = input.notes.iter().map(|note| comment(note)).collect();
    let declarations: String = structs.declared.iter().map(Declared::source).collect();

    let (mut calls, last, url) = match &input.source {
        Source::Files { paths, survey } => {
            (options(&survey.options), format!("{}({})", survey.format, literal(paths)?), "")
        }
        Source::Postgres { table, .. } => {
            (Vec::new(), format!("postgres(url, {table:?})"), ", url: &str")
        }
    };
    calls.extend((input.bad_rows == BadRows::Skip).then(|| "on_bad_row(BadRows::Skip)".to_owned()));
    calls.push(last);
    let joint = if calls.concat().len() + calls.len() > 48 { "\n        ." } else { "." };
    let calls = calls.join(joint);
    Ok(format!(
        "{imports}use sparkrs::prelude::*;\n\n{notes}{declarations}\
         fn read_{plural}(spark: &Session{url}) -> sparkrs::Result<Dataset<{row}>> {{\n    \
         spark{joint}read(){joint}{calls}\n}}\n"
    ))
}

/// `note` as lines of a comment.
fn comment(note: &str) -> String {
    let mut lines = vec!["//".to_owned()];
    for word in terminal::reworded(note).split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("// {word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// The calls that set what `options` has other than by default.
fn options(options: &TextOptions) -> Vec<String> {
    let TextOptions {
        delimiter,
        header,
        null_values,
        encoding,
        decimal_comma,
        escape,
        skip_lines,
        time_zone,
    } = options;
    let calls = [
        encoding.as_ref().map(|name| format!("encoding({name:?})")),
        (*skip_lines > 0).then(|| format!("skip_lines({skip_lines})")),
        delimiter.map(|character| format!("delimiter({character:?})")),
        escape.map(|character| format!("escape({character:?})")),
        (!header).then(|| "header(false)".to_owned()),
        (!null_values.is_empty()).then(|| format!("null_values({null_values:?})")),
        decimal_comma.map(|comma| format!("decimal_comma({comma})")),
        time_zone.as_ref().map(|name| format!("time_zone({name:?})")),
    ];
    calls.into_iter().flatten().collect()
}

fn literal(paths: &[PathBuf]) -> Result<String> {
    let mut texts = Vec::new();
    for path in paths {
        texts.push(path.to_str().ok_or_else(|| {
            let message = "the path is not UTF-8, and so cannot be a string in Rust; rename it";
            Error::new(ErrorKind::InvalidArgument, message).at(path.display())
        })?);
    }
    Ok(if let [only] = texts[..] { format!("{only:?}") } else { format!("{texts:?}") })
}

/// A row's struct and those inside it.
#[derive(Default)]
struct Structs {
    declared: Vec<Declared>,
    taken: HashSet<String>,
    has_maps: bool,
}

struct Declared {
    name: String,
    /// The name that it would have, were that free.
    wanted: String,
    fields: Vec<Field>,
    /// It is part of a map's key.
    ordered: bool,
    body: String,
}

impl Declared {
    fn source(&self) -> String {
        let order = if self.ordered { "PartialEq, Eq, PartialOrd, Ord, " } else { "" };
        format!(
            "#[derive(Debug, Clone, {order}Encoder)]\nstruct {} {{\n{}}}\n\n",
            self.name, self.body
        )
    }
}

impl Structs {
    /// Gives the name of a struct of `fields`. It comes before the structs that it holds.
    fn declare(&mut self, wanted: &str, fields: &[Field], ordered: bool) -> String {
        let is_same = |other: &&Declared| {
            (&*other.wanted, &*other.fields, other.ordered) == (wanted, fields, ordered)
        };
        if let Some(same) = self.declared.iter().find(is_same) {
            return same.name.clone();
        }
        let (name, position) = (names::unique(wanted, "", &mut self.taken), self.declared.len());
        self.declared.push(Declared {
            name: name.clone(),
            wanted: wanted.to_owned(),
            fields: fields.to_vec(),
            ordered,
            body: String::new(),
        });
        self.declared[position].body =
            fields.iter().map(|field| self.line(field, ordered)).collect();
        name
    }

    fn line(&mut self, field: &Field, ordered: bool) -> String {
        let member = &field.options.member;
        let rename = (field.name != *member).then(|| format!("rename = {:?}", field.name));
        let format = field.options.format.as_ref().map(|format| format!("format = {format:?}"));
        let options: Vec<_> = rename.into_iter().chain(format).collect();
        let attribute = match options.is_empty() {
            true => String::new(),
            false => format!("    #[encoder({})]\n", options.join(", ")),
        };
        let rust = self.type_of(field, (member, false), ordered);
        format!("{attribute}    {}: {rust},\n", names::identifier(field))
    }

    /// A struct in `field` is called after `place`: some words, and whether it is one of several.
    fn type_of(&mut self, field: &Field, place: (&str, bool), ordered: bool) -> String {
        let (words, one_of) = place;
        let rust = match &field.data_type {
            DataType::Array(item, _) => {
                format!("Vec<{}>", self.type_of(item, (words, true), ordered))
            }
            DataType::Map(key, value) => {
                self.has_maps = true;
                let key = self.type_of(key, (&format!("{words}_key"), false), true);
                format!("BTreeMap<{key}, {}>", self.type_of(value, (words, true), ordered))
            }
            DataType::Struct(structure) => {
                self.declare(&names::of_struct(words, one_of), &structure.fields, ordered)
            }
            plain => plain.rust_name().unwrap_or_default(),
        };
        if field.nullable { format!("Option<{rust}>") } else { rust }
    }
}
