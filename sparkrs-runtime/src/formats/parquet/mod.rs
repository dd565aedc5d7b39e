//! Parquet files.
//!
//! The parquet crate reads and writes footers and page headers, and decodes what is rarely met.
//! Columns are decoded and encoded here, straight between pages and blocks. The crate's own Arrow
//! reader and writer would add a third to the time of a user's clean build.

mod filter;
mod flat;
mod footer;
mod group;
mod hybrid;
mod nested;
mod pages;
mod prune;
mod reader;
mod scan;
mod schema;
mod source;
mod split;
mod survey;
#[cfg(test)]
mod tests;
mod thrift;
mod write;

use parquet::errors::ParquetError;
use serde::{Deserialize, Serialize};
pub use write::ParquetWrite;
pub(crate) use write::join;

use self::footer::Footers;
use super::arrow::{Absences, merge};
use super::{ReadFormat, ScanRequest, Split, Splitting};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Field, Schema};
use crate::stage::catching;
use crate::stores::InputFile;
use crate::task::{BoxStream, Task, stream};

/// Reads Parquet files.
#[derive(Default, Serialize, Deserialize)]
pub struct ParquetRead {
    #[serde(skip)]
    footers: Footers,
}

impl ReadFormat for ParquetRead {
    fn name(&self) -> &'static str {
        "parquet"
    }

    fn columns(&self, file: &InputFile, wanted: &[Field]) -> Result<Option<Vec<String>>> {
        if file.size() == 0 {
            return Ok(None);
        }
        let footer = self.footers.get(file, None)?;
        for field in wanted {
            footer.check(field).map_err(|error| error.at(file))?;
        }
        Ok(Some(footer.names.clone()))
    }

    fn check_nested(&self, files: &[InputFile], wanted: &[Field]) -> Result<()> {
        for field in wanted.iter().filter(|field| field.data_type.is_nested()) {
            let mut absences = Absences::default();
            for file in files.iter().filter(|file| file.size() > 0) {
                let checked = self.footers.get(file, None)?.check(field);
                if let Some(absent) = checked.map_err(|error| error.at(file))? {
                    absences.keep_common(absent);
                }
                if absences.are_ruled_out() {
                    break;
                }
            }
            absences.into_result()?;
        }
        Ok(())
    }

    fn infer(&self, files: &[InputFile]) -> Result<Schema> {
        let mut merged = None;
        for file in files.iter().filter(|file| file.size() > 0) {
            let footer = self.footers.get(file, None)?;
            let fields = (0..footer.names.len()).map(|root| footer.infer(root));
            let add = |fields| match merged.take() {
                Some(earlier) => merge(earlier, fields),
                None => Ok(fields),
            };
            let fields = fields.collect::<Result<_>>().and_then(add);
            merged = Some(fields.map_err(|error| error.at(file))?);
        }
        Ok(Schema::new(merged.unwrap_or_default()))
    }

    fn bytes_per_row(&self, file: &InputFile) -> f64 {
        let rows =
            self.footers.get(file, None).map(|footer| footer.metadata.file_metadata().num_rows());
        file.size() as f64 / rows.unwrap_or(0).max(1) as f64
    }

    fn splitting(&self, _file: &InputFile) -> Splitting {
        Splitting::Exact
    }

    fn scan<'a>(
        &'a self,
        file: &'a InputFile,
        split: &Split,
        request: &ScanRequest,
        task: &'a Task,
    ) -> Result<BoxStream<'a>> {
        request.bad_rows.begin(task);
        if file.size() == 0 {
            return Ok(stream::from_blocks([]));
        }
        let open = file.open()?;
        let footer = self.footers.get(file, Some(&open))?;
        let mut scan = scan::Scan::new(file, open, footer, split, request, task)
            .map_err(|error| in_file(error, file))?;
        Ok(stream::from_fn(move || scan.next_block().map_err(|error| in_file(error, file))))
    }
}

/// Names `file` in an error that does not name it yet.
fn in_file(error: Error, file: &InputFile) -> Error {
    let named =
        error.kind() == ErrorKind::Cancelled || error.to_string().contains(&file.to_string());
    if named { error } else { error.at(file) }
}

/// The error for bytes that break the format's rules.
#[cold]
fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the Parquet data is damaged or encrypted ({what})"))
}

/// An error of the parquet crate's as one of ours. Ours pass through that crate whole.
fn from_parquet(error: ParquetError) -> Error {
    match error {
        ParquetError::External(source) => match source.downcast::<Error>() {
            Ok(ours) => *ours,
            Err(other) => match other.downcast::<std::io::Error>() {
                Ok(io) if io.get_ref().is_some_and(|inner| inner.is::<Error>()) => (*io).into(),
                Ok(io) if io.raw_os_error().is_some() => (*io).into(),
                Ok(io) => damaged(io),
                Err(other) => damaged(other),
            },
        },
        ParquetError::NYI(what) => Error::new(ErrorKind::Unsupported, what),
        ParquetError::General(what) | ParquetError::EOF(what) => damaged(what),
        other => damaged(other),
    }
}

/// Makes a call into the parquet crate, which panics at some damage that it does not check for.
fn guarded<T>(call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, ParquetError> {
    catching(|| Ok(call())).unwrap_or_else(|panic| {
        let message = panic.to_string();
        Err(ParquetError::General(message.lines().next().unwrap_or_default().to_owned()))
    })
}

fn to_parquet(error: Error) -> ParquetError {
    ParquetError::External(Box::new(error))
}
