//! Files to read, as they were when they were listed.

use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::SystemTime;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};

/// A file that a scan will read. It displays as its path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile {
    path: PathBuf,
    size: u64,
    modified: SystemTime,
}

impl InputFile {
    /// Notes the size and time of the file at `path`.
    pub fn local(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let noted = std::fs::metadata(&path).and_then(|meta| Ok((meta.len(), meta.modified()?)));
        let (size, modified) = noted.map_err(|error| Error::from(error).at(path.display()))?;
        Ok(Self { path, size, modified })
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Opens the file, and fails if it has changed since it was listed.
    pub fn open(&self) -> Result<OpenFile> {
        let file = File::open(&self.path).map_err(|error| Error::from(error).at(self))?;
        let meta = file.metadata()?;
        if (meta.len(), meta.modified()?) != (self.size, self.modified) {
            let message = format!("{self} has changed since it was listed; call `read` again");
            return Err(Error::new(ErrorKind::StaleInput, message));
        }
        Ok(OpenFile { file, input: self.clone() })
    }
}

impl fmt::Display for InputFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

/// A file that is read at any position. Its errors name it.
#[derive(Debug)]
pub struct OpenFile {
    file: File,
    input: InputFile,
}

impl OpenFile {
    /// Whether many small reads are cheap.
    pub fn is_local(&self) -> bool {
        true
    }

    /// Says that these ranges will be read next, so that a remote store can fetch them together.
    pub fn will_read(&self, _ranges: &[Range<u64>]) {}

    /// Fills `buffer` with the bytes from `offset` on.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(buffer, offset).map_err(|error| Error::from(error).at(&self.input))
    }

    /// The bytes in `range`.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let mut buffer = vec![0; (range.end - range.start) as usize];
        self.read_at(range.start, &mut buffer)?;
        Ok(buffer.into())
    }
}
