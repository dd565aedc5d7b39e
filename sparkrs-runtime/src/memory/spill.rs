//! Blocks on disk.
//!
//! The files have no name, so no other user can open them, and the system removes them however
//! the process ends.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::column::Block;
use crate::error::{Error, ErrorKind, Result};
use crate::ship;

/// A file takes no more blocks once it is this long. Its space is freed with its last block.
const FILE_BYTES: u64 = 256 << 20;

/// The folder that blocks are moved to.
#[derive(Debug)]
pub struct Spills {
    folder: PathBuf,
    /// The file that is being filled, and its length.
    current: Mutex<(Weak<File>, u64)>,
}

/// A compressed block in a spill file.
#[derive(Debug)]
pub struct Spilled {
    file: Arc<File>,
    offset: u64,
    len: usize,
    checksum: u32,
}

impl Spills {
    /// Spills to `folder`, which is made when it is first needed.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, current: Mutex::default() }
    }

    /// Writes `block`.
    pub fn write(&self, block: &Block) -> Result<Spilled> {
        let bytes = lz4_flex::block::compress_prepend_size(&ship::to_bytes(block)?);
        let written = self.allocate(bytes.len() as u64).and_then(|(file, offset)| {
            file.write_all_at(&bytes, offset)?;
            Ok(Spilled { file, offset, len: bytes.len(), checksum: crc32fast::hash(&bytes) })
        });
        written.map_err(|error| {
            let message = format!(
                "cannot spill to {}: {error}; choose another folder with `spill_dir`",
                self.folder.display()
            );
            Error::new(ErrorKind::Io, message).with_source(error)
        })
    }

    fn allocate(&self, len: u64) -> std::io::Result<(Arc<File>, u64)> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, offset) = match current.0.upgrade().filter(|_| current.1 < FILE_BYTES) {
            Some(file) => (file, current.1),
            None => {
                std::fs::create_dir_all(&self.folder)?;
                (Arc::new(tempfile::tempfile_in(&self.folder)?), 0)
            }
        };
        *current = (Arc::downgrade(&file), offset + len);
        Ok((file, offset))
    }
}

impl Spilled {
    /// Reads the block back.
    pub fn read(&self) -> Result<Block> {
        ship::from_bytes(
            &lz4_flex::block::decompress_size_prepended(&self.compressed()?)
                .map_err(Error::internal)?,
        )
    }

    /// Whether the block is on disk as it was written.
    pub fn is_intact(&self) -> bool {
        self.compressed().is_ok()
    }

    fn compressed(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.len];
        let fault = match self.file.read_exact_at(&mut bytes, self.offset) {
            Ok(()) if crc32fast::hash(&bytes) == self.checksum => return Ok(bytes),
            Ok(()) => "its checksum is wrong".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::new(
            ErrorKind::LostBlock,
            format!("a block that was spilled to disk cannot be read back: {fault}"),
        ))
    }
}
