//! The files of a folder or a glob, and the columns that hive's folder names stand for.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::file::{in_file, io_error, shown};
use super::source::is_http;
use super::{Format, OpenOptions};
use crate::cancellation;
use crate::error::{Call, Result, error, fail};

const WILDCARDS: [char; 3] = ['*', '?', '['];
/// What hive writes for a missing value.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// The folders of these tables keep the files of deleted and outdated rows, and only their logs say which those are.
const TRANSACTION_LOGS: [(&str, &str); 2] = [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")];

/// One file of a folder or a glob.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FoundFile {
    /// Where it is.
    pub path: PathBuf,
    /// For [`OpenOptions::partition`]: `{"year":2024}` if it lies in a folder `year=2024`. Empty if there is none such.
    pub partition: String,
}

impl FoundFile {
    /// A file that was found earlier, or in another process.
    pub fn new(path: impl Into<PathBuf>, partition: &str) -> FoundFile {
        FoundFile { path: path.into(), partition: partition.into() }
    }
}

/// The files that a path stands for, in the order of their names. It is an error if a folder or a glob has none.
///
/// A folder gives the files at any depth that have a format's extension, or none. Names that start with `.` or `_`,
/// such as Spark's `_SUCCESS`, are passed over. A path that does not exist and holds `*`, `?` or `[` is a glob. Any
/// other path is one file.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let visits = folder.path();
/// std::fs::create_dir(visits.join("year=2024")).unwrap();
/// std::fs::write(visits.join("year=2024/part-0.jsonl"), r#"{"id": 1}"#).unwrap();
/// assert_eq!(gawky::find_files(visits, &gawky::OpenOptions::new())?[0].partition, r#"{"year":2024}"#);
/// assert_eq!(gawky::open(visits)?.to_json()?, r#"[{"id":1,"year":2024}]"#);
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn find_files(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Vec<FoundFile>> {
    let (call, path) = (Call::here("find_files"), path.as_ref());
    find(path, options).map_err(|error| in_file(error, path).during(call))
}

pub(super) fn find(path: &Path, options: &OpenOptions) -> Result<Vec<FoundFile>> {
    let is_local = options.opener.is_none() && !is_http(path);
    let mut paths = Vec::new();
    let base: PathBuf = match path.to_str().filter(|text| is_local && text.contains(WILDCARDS) && !path.exists()) {
        Some(pattern) => {
            matching(pattern, options.format, &mut paths)?;
            path.iter().take_while(|name| !name.to_string_lossy().contains(WILDCARDS)).collect()
        }
        None if is_local && path.is_dir() => {
            list(path, options.format, &mut paths)?;
            require_one_format(&paths)?;
            path.into()
        }
        None => return Ok(vec![FoundFile::new(path, options.partition.as_deref().unwrap_or_default())]),
    };
    if paths.is_empty() {
        fail!(Io, "no file of a known format is in this folder or matches this pattern");
    }
    paths.sort();
    paths.dedup();
    let partitions = partitions(&paths, &base);
    Ok(paths.into_iter().zip(partitions).map(|(path, partition)| FoundFile { path, partition }).collect())
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

fn list(folder: &Path, format: Option<Format>, paths: &mut Vec<PathBuf>) -> Result<()> {
    if let Some((_, kind)) = TRANSACTION_LOGS.iter().find(|(log, _)| folder.join(log).is_dir()) {
        return Err(error!(Format, "this is a table of {kind}, whose files may hold rows that have been deleted")
            .note("help", "pass the current files, as its own library lists them"));
    }
    for entry in fs::read_dir(folder).map_err(|cause| in_file(io_error(cause), folder))? {
        let entry = cancellation::check().and(entry.map_err(io_error))?;
        let path = entry.path();
        match Format::of_name(&path) {
            _ if is_hidden(&entry.file_name().to_string_lossy()) => {}
            _ if path.is_dir() && leads_back(&entry, folder)? => {}
            _ if path.is_dir() => list(&path, format, paths)?,
            Some(named) if format.is_none_or(|format| is_alike(format, named)) => paths.push(path),
            None if path.extension().is_none() => paths.push(path),
            _ => {}
        }
    }
    Ok(())
}

/// Whether it is a link to a folder that is being listed.
fn leads_back(entry: &fs::DirEntry, folder: &Path) -> Result<bool> {
    if !entry.file_type().map_err(io_error)?.is_symlink() {
        return Ok(false);
    }
    let target = fs::canonicalize(entry.path()).map_err(io_error)?;
    Ok(folder.ancestors().any(|above| fs::canonicalize(above).is_ok_and(|above| above.starts_with(&target))))
}

fn is_alike(a: Format, b: Format) -> bool {
    let is_arrow = |format| matches!(format, Format::Arrow | Format::ArrowStream);
    a == b || a.is_json() && b.is_json() || is_arrow(a) && is_arrow(b)
}

/// A second format is more likely metadata, or a copy of the same rows, than more rows.
fn require_one_format(paths: &[PathBuf]) -> Result<()> {
    let mut named = paths.iter().filter_map(|path| Some((path, Format::of_name(path)?)));
    let Some((first, format)) = named.next() else { return Ok(()) };
    match named.find(|(_, other)| !is_alike(format, *other)) {
        Some((other, _)) => {
            Err(error!(Value, "the folder has files of several formats, such as {} and {}", shown(first), shown(other))
                .note("help", "name the `format`, or use a glob"))
        }
        None => Ok(()),
    }
}

fn matching(pattern: &str, format: Option<Format>, paths: &mut Vec<PathBuf>) -> Result<()> {
    // A hidden name is found only by a part of the pattern that starts as it does.
    let parts: Vec<_> = Path::new(pattern).iter().map(|part| part.to_string_lossy()).collect();
    let spelled: Vec<_> =
        parts.iter().filter(|part| is_hidden(part)).filter_map(|part| glob::Pattern::new(part).ok()).collect();
    let is_visible = |name: &str| !is_hidden(name) || spelled.iter().any(|part| part.matches(name));
    for found in glob::glob(pattern).map_err(|cause| error!(Value, "the glob is malformed: {cause}"))? {
        match found.map_err(|cause| error!(Io, "{cause}"))? {
            path if !path.iter().all(|name| is_visible(&name.to_string_lossy())) => {}
            path if path.is_dir() => list(&path, format, paths)?,
            path => paths.push(path),
        }
    }
    Ok(())
}

/// For each file, the JSON object of the folders `key=value` below `base`. A key's values are integers if all of
/// them are spelled as integers print, so that `007` loses nothing.
fn partitions(paths: &[PathBuf], base: &Path) -> Vec<String> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let depth = |path: &Path| path.iter().filter(|name| *name != ".").count();
    let pairs_of = |path: &PathBuf| -> Vec<(String, String)> {
        let folders = path.parent().into_iter().flatten().filter(|name| *name != ".").skip(depth(base));
        let pairs = folders.filter_map(|name| name.to_str()?.split_once('=')).filter(|(key, _)| !key.is_empty());
        pairs.map(|(key, value)| (decoded(key), decoded(value))).collect()
    };
    let integer = |text: &str| text.parse::<i64>().ok().filter(|number| number.to_string() == text);
    let pairs: Vec<_> = paths.iter().map(pairs_of).collect();
    let texts = pairs.iter().flatten().filter(|(_, value)| value != NULL_PARTITION && integer(value).is_none());
    let keys_of_text: FxHashSet<&String> = texts.map(|(key, _)| key).collect();
    let typed = |(key, value): &(String, String)| match value.as_str() {
        NULL_PARTITION => (key.clone(), Value::Null),
        text if keys_of_text.contains(key) => (key.clone(), text.into()),
        digits => (key.clone(), integer(digits).into()),
    };
    let json = |pairs: &Vec<_>| (!pairs.is_empty()).then(|| Value::from(Map::from_iter(pairs.iter().map(typed))));
    pairs.iter().map(|pairs| json(pairs).map(|json| json.to_string()).unwrap_or_default()).collect()
}
