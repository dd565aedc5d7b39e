//! The running program's own file.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// On Linux this is the file that was started, even if a new build has taken its name since.
fn open() -> io::Result<File> {
    File::open(if cfg!(target_os = "linux") {
        PathBuf::from("/proc/self/exe")
    } else {
        std::env::current_exe()?
    })
}

/// What tells this build from others: its length and its checksum.
pub fn build() -> io::Result<String> {
    let (mut file, mut buffer) = (open()?, vec![0; 1 << 20]);
    let mut checksum = crc32fast::Hasher::new();
    while let count @ 1.. = file.read(&mut buffer)? {
        checksum.update(&buffer[..count]);
    }
    Ok(format!("{}-{:08x}", file.metadata()?.len(), checksum.finalize()))
}

/// Copies the program into `folder`, and gives the copy's path.
pub fn copy_to(folder: &Path) -> io::Result<PathBuf> {
    let path = folder.join("sparkrs-worker");
    io::copy(&mut open()?, &mut File::create(&path)?)?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o700))?;
    Ok(path)
}
