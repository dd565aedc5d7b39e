//! What `#[sparkrs::main]` wraps the user's `main` in.

use std::fmt::Display;
use std::process::ExitCode;

use crate::session::interrupt;

/// What `main` may return.
#[diagnostic::on_unimplemented(
    message = "`main` cannot return `{Self}`",
    note = "return `()`, an `ExitCode`, or a `Result` of one of them whose error implements `Display`"
)]
pub trait MainResult {
    /// Prints the error, if it is one.
    fn report(self) -> ExitCode;
}

impl MainResult for () {
    fn report(self) -> ExitCode {
        ExitCode::SUCCESS
    }
}

impl MainResult for ExitCode {
    fn report(self) -> ExitCode {
        self
    }
}

impl<T: MainResult, E: Display> MainResult for Result<T, E> {
    fn report(self) -> ExitCode {
        self.map_or_else(
            |error| {
                // The alternate form of an `anyhow::Error` includes its causes.
                eprintln!("Error: {error:#}");
                ExitCode::FAILURE
            },
            T::report,
        )
    }
}

/// Runs the user's `main`, with Ctrl-C cancelling its jobs.
pub fn run_main<R: MainResult>(main: fn() -> R) -> ExitCode {
    interrupt::install();
    let code = main().report();
    interrupt::received().into_iter().for_each(interrupt::die_of);
    code
}
