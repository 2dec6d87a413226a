//! Files on this machine. No descriptor is kept: each read opens the file again, and checks that it is the same one.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Contents, changed, filled, read_to_end};
use crate::error::{Result, error, fail};
use crate::io::file::io_error;

/// The longest tick of the clock that Linux stamps files with. Two writes within one tick may leave the same stamp.
const CLOCK_TICK: Duration = Duration::from_millis(10);
/// Reading this many bytes takes less time than waiting for a tick.
const SMALL_FILE: u64 = 1 << 20;

pub(super) struct LocalFile {
    /// Absolute, since the process may change its directory.
    path: PathBuf,
    stamp: Stamp,
}

/// What any write to a file, or its replacement, changes.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode, and the time of its last change, which no program can set back.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Stamp {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Stamp {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

pub(super) fn open(path: &Path) -> Result<Contents> {
    let file = File::open(path).map_err(io_error)?;
    let metadata = file.metadata().map_err(io_error)?;
    if metadata.is_dir() {
        fail!(Io, "this is a folder, not a file");
    }
    if !metadata.is_file() {
        return Ok(Contents::Memory(read_to_end(file, io_error)?));
    }
    let local = LocalFile { path: std::path::absolute(path).map_err(io_error)?, stamp: Stamp::of(&metadata) };
    // The stamp of a file that has only just been written would not show another write.
    match local.stamp.modified.and_then(|modified| CLOCK_TICK.checked_sub(modified.elapsed().ok()?)) {
        Some(_) if local.size() <= SMALL_FILE => {
            return Ok(Contents::Memory(filled(local.size(), |buffer| local.read_at(0, buffer))?));
        }
        Some(rest_of_tick) => std::thread::sleep(rest_of_tick),
        None => {}
    }
    Ok(Contents::Local(local.into()))
}

impl LocalFile {
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    pub fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        let mut file = File::open(&self.path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => error!(Io, "the file has changed since it was opened: it is moved or deleted"),
            _ => io_error(cause),
        })?;
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(buffer));
        // Checking afterwards also catches a write during the read.
        if Stamp::of(&file.metadata().map_err(io_error)?) != self.stamp {
            return Err(changed());
        }
        read.map_err(io_error)
    }
}
