//! Compiled kernels on disk, so that a program pays for compiling only on its first run.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;
use std::{env, fs, io};

use gawky_kernels::Result;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

/// Thousands of kernels.
const MAX_BYTES: u64 = 256 << 20;

/// What even the shortest file takes of a disk.
const BLOCK_BYTES: u64 = 4096;

/// A folder with a file for each kernel: a checksum, then the image. Trouble with it costs only time.
pub struct DiskCache {
    folder: Option<PathBuf>,
    trimmed: Once,
}

impl DiskCache {
    /// A folder in `GAWKY_CACHE_DIR`, or else in the user's cache folder.
    pub fn from_environment(name: &str) -> DiskCache {
        let named = env::var_os("GAWKY_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        DiskCache::new(named.or_else(|| Some(dirs::cache_dir()?.join("gawky"))).map(|folder| folder.join(name)))
    }

    fn new(folder: Option<PathBuf>) -> DiskCache {
        DiskCache { folder, trimmed: Once::new() }
    }

    /// The key of a kernel, from all that its image depends on: the compiler, its options and the source.
    pub fn key(description: &str) -> u128 {
        xxh3_128(description.as_bytes())
    }

    /// Hands `load` an image. An entry that is missing or damaged, or that `load` refuses, is built.
    pub fn load_or_build<T>(
        &self,
        key: u128,
        build: impl FnOnce() -> Result<Vec<u8>>,
        load: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        if let Some(Ok(loaded)) = self.read(key).map(|image| load(&image)) {
            return Ok(loaded);
        }
        let image = build()?;
        _ = self.write(key, &image);
        load(&image)
    }

    pub(crate) fn read(&self, key: u128) -> Option<Vec<u8>> {
        let path = self.folder.as_ref()?.join(file_name(key));
        let entry = fs::read(&path).ok()?;
        _ = fs::File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        let (stored, image) = entry.split_first_chunk()?;
        (*stored == checksum(key, image)).then(|| image.to_vec())
    }

    /// Another process sees the whole entry or none of it.
    pub(crate) fn write(&self, key: u128, image: &[u8]) -> io::Result<()> {
        let folder = self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(folder)?;
        self.trimmed.call_once(|| _ = trim(folder, MAX_BYTES));
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&[&checksum(key, image), image].concat())?;
        file.persist(folder.join(file_name(key)))?;
        Ok(())
    }
}

/// Keeps the entries that were used last, up to so many bytes. Other files are left alone.
fn trim(folder: &Path, most: u64) -> io::Result<()> {
    let entry = |file: fs::DirEntry| {
        let key = u128::from_str_radix(file.file_name().to_str()?, 16).ok()?;
        let facts = file.metadata().ok().filter(|_| file.file_name() == *file_name(key))?;
        Some((facts.modified().ok()?, facts.len().next_multiple_of(BLOCK_BYTES), file.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(entry).collect();
    entries.sort_unstable();
    let mut total = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        total += bytes;
        if total > most {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

fn file_name(key: u128) -> String {
    format!("{key:032x}")
}

/// It depends on the key, so that one kernel's entry is not taken for another's.
fn checksum(key: u128, image: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(image, key as u64).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use gawky_kernels::Failure;

    use super::*;

    /// What the cache gives for a key when compiling would give `fresh`. The image `stale` does not load.
    fn fetch(cache: &DiskCache, key: u128, fresh: &str) -> Result<String> {
        cache.load_or_build(
            key,
            || Ok(fresh.into()),
            |image| match image {
                b"stale" => Err(Failure::Device("stale".into())),
                _ => Ok(String::from_utf8_lossy(image).into_owned()),
            },
        )
    }

    #[test]
    fn an_entry_is_reused_unless_it_is_damaged_misplaced_or_stale() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(Some(folder.path().into()));
        let path = |key| folder.path().join(file_name(key));
        assert_eq!(fetch(&cache, 1, "first")?, "first");
        assert_eq!(fetch(&cache, 1, "second")?, "first");

        let entry = fs::read(path(1)).unwrap();
        for damaged in [&[][..], &entry[..entry.len() - 1], &[&entry[..16], b"First"].concat()] {
            fs::write(path(1), damaged).unwrap();
            assert_eq!(fetch(&cache, 1, "repaired")?, "repaired");
            assert_eq!(fetch(&cache, 1, "again")?, "repaired");
        }

        fs::copy(path(1), path(2)).unwrap();
        assert_eq!(fetch(&cache, 2, "other")?, "other");
        cache.write(3, b"stale").unwrap();
        assert_eq!(fetch(&cache, 3, "current")?, "current");
        Ok(())
    }

    #[test]
    fn trimming_keeps_the_entries_that_were_used_last() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(Some(folder.path().into()));
        for key in 1..=3 {
            fetch(&cache, key, "old!")?;
            let file = fs::File::options().write(true).open(folder.path().join(file_name(key))).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(key as u64)).unwrap();
        }
        fs::write(folder.path().join("abc"), [0; 100]).unwrap();
        fetch(&cache, 1, "new")?;

        trim(folder.path(), 2 * BLOCK_BYTES).unwrap();
        assert_eq!(
            [fetch(&cache, 1, "new")?, fetch(&cache, 2, "new")?, fetch(&cache, 3, "new")?],
            ["old!", "new", "old!"]
        );
        assert!(folder.path().join("abc").exists());
        Ok(())
    }

    #[test]
    fn a_folder_that_cannot_be_written_costs_only_time() -> Result<()> {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(fetch(&DiskCache::new(Some(file.path().join("cuda"))), 1, "image")?, "image");
        Ok(())
    }
}
