//! What becomes of rows that cannot be read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::BadRow;
use crate::error::Result;
use crate::task::Task;

/// What to do with a row that cannot be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias("mode", "badRecordsPath"))]
pub enum BadRows {
    /// Stop the job with an error that gives the row's place and the cause.
    #[default]
    #[doc(alias = "FAILFAST")]
    Fail,
    /// Leave the row out, and count it in the job's `bad_rows`.
    #[doc(alias = "DROPMALFORMED")]
    Skip,
    /// Also keep the row in this local file, as a JSON line of `{text, file, line, reason}`. Given
    /// a folder, the file is `bad-rows.json` in it.
    ///
    /// A job that succeeds adds the rows that the file does not hold yet, so a second action on
    /// the same input adds nothing, and nothing is ever removed.
    Quarantine(PathBuf),
}

impl BadRows {
    /// Notes that `task` applies this policy, so that the quarantine exists after a clean job too.
    pub(crate) fn begin(&self, task: &Task) {
        if let Self::Quarantine(path) = self {
            task.quarantine().begin(path);
        }
    }

    /// Counts a row that is left out, and under `Quarantine` keeps what `describe` says of it.
    pub(crate) fn set_aside(
        &self,
        task: &Task,
        describe: impl FnOnce() -> Result<BadRow>,
    ) -> Result<()> {
        task.metrics().bad_rows += 1;
        let Self::Quarantine(path) = self else { return Ok(()) };
        let row = describe()?;
        task.quarantine().add(path, &row, &task.worker.budget)
    }
}
