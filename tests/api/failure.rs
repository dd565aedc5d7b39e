//! Checking errors.

use sparkrs::ErrorKind;

/// Checks the kind of an error and a part of its message.
#[track_caller]
pub fn assert_fails<T>(outcome: sparkrs::Result<T>, kind: ErrorKind, part: &str) {
    let Err(error) = outcome else { panic!("no error, but one with {part:?} was expected") };
    assert!(error.kind() == kind && error.to_string().contains(part), "{error:?}");
}
