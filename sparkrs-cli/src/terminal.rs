//! Writing to the user, in the command's own terms and with nothing that could steer a terminal.

use std::io::{self, Write};

use sparkrs_runtime::error::{Error, ErrorKind, Result};
use sparkrs_runtime::values::text::escaped;

/// The reader's options as the runtime's messages advise them, and the flags that set them.
const FLAGS: [(&str, &str); 13] = [
    (".header(true)", "--header"),
    (".header(false)", "--no-header"),
    (".decimal_comma(true)", "--decimal-comma"),
    (".decimal_comma(false)", "--decimal-point"),
    (".encoding(…)", "--encoding"),
    (".encoding(\"windows-1252\")", "--encoding windows-1252"),
    (".encoding(\"utf-16le\")", "--encoding utf-16le"),
    (".encoding(\"utf-16be\")", "--encoding utf-16be"),
    (".escape('\\\\')", "--escape '\\'"),
    (".null_values(…)", "--null-value"),
    (".skip_lines(…)", "--skip-lines"),
    (".parquet(…)", "--format parquet"),
    (
        "S3 needs the cargo feature `s3` of sparkrs",
        "S3 needs this command built with `--features s3`",
    ),
];

/// One of the runtime's messages as one line that advises flags.
pub fn reworded(message: &str) -> String {
    FLAGS.iter().fold(escaped(message), |message, (option, flag)| message.replace(option, flag))
}

/// Writes to stdout. A reader that has seen enough, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::from(error).at("cannot write the output"))
        }
        _ => Ok(()),
    }
}

pub fn note(message: &str) {
    say("note", message);
}

/// Tells of `error`, and of skipping bad rows unless that was asked for.
pub fn report(error: &Error, skipping: bool) {
    let message = error.to_string();
    say("error", &message);
    // Skipping is no way to read a file that needs an option.
    if error.kind() == ErrorKind::BadRow && !skipping && reworded(&message) == escaped(&message) {
        note("`--skip-bad-rows` leaves out single rows that cannot be read.");
    }
}

/// With stderr closed, there is nobody left to tell.
fn say(label: &str, message: &str) {
    _ = writeln!(io::stderr(), "{label}: {}", reworded(message));
}
