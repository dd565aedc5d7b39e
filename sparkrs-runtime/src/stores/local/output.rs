//! Local files that go to disk while they are written, so that the final sync has little to wait for.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::naming;
use crate::error::Result;
use crate::stores::Output;

/// The bytes between two requests to start writing to disk: at first, and once they have doubled enough.
const WRITE_BACK_BYTES: Range<usize> = 512 << 10..4 << 20;

pub(super) struct LocalOutput {
    file: BufWriter<File>,
    path: PathBuf,
    unrequested: usize,
    step: usize,
}

impl LocalOutput {
    /// Makes the file and its folders.
    pub(super) fn create(path: &Path) -> Result<Self> {
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let file = made.and_then(|()| File::create(path)).map_err(naming(path))?;
        let file = BufWriter::with_capacity(64 << 10, file);
        Ok(Self { file, path: path.to_owned(), unrequested: 0, step: WRITE_BACK_BYTES.start })
    }

    fn start_write_back(&mut self) {
        self.unrequested = 0;
        #[cfg(target_os = "linux")]
        {
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(self.file.get_ref());
            // SAFETY: the descriptor is open, and the call touches no memory of ours. It is only a
            // hint: the sync reports any failure.
            unsafe { libc::sync_file_range(descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
        }
    }
}

impl Write for LocalOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes).map_err(naming(&self.path))?;
        self.unrequested += bytes.len();
        if self.unrequested >= self.step {
            self.step = WRITE_BACK_BYTES.end.min(2 * self.step);
            self.start_write_back();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.file.flush().map_err(naming(&self.path))?)
    }
}

impl Output for LocalOutput {
    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        self.start_write_back();
        Ok(())
    }
}
