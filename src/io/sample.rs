//! Named groups of files, and what a chunk knows of its origin.

use std::any::{Any, type_name};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::redacted;
use crate::Array;
use crate::error::{Call, Result, error};

/// Files that belong together, such as one simulated process, for [`Dataset::samples`](crate::Dataset::samples).
#[derive(Clone)]
#[must_use]
pub struct Sample {
    name: String,
    pub(super) paths: Vec<PathBuf>,
    metadata: Arc<dyn Any + Send + Sync>,
}

impl Sample {
    /// A folder or a glob stands for [its files](crate::find_files).
    pub fn new(name: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Sample {
        Sample {
            name: name.into(),
            paths: paths.into_iter().map(|path| path.as_ref().into()).collect(),
            metadata: Arc::new(()),
        }
    }

    /// Any value of the caller's, such as a cross section or a struct, which [`Chunk::metadata`] gives back.
    pub fn metadata(self, metadata: impl Any + Send + Sync) -> Sample {
        Sample { metadata: Arc::new(metadata), ..self }
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = Vec::from_iter(self.paths.iter().map(|path| redacted(path)));
        f.debug_struct("Sample").field("name", &self.name).field("paths", &paths).finish_non_exhaustive()
    }
}

/// Some consecutive rows of one file of a [`Dataset`](crate::Dataset).
pub struct Chunk<'a> {
    pub(super) array: Array,
    pub(super) sample: &'a Sample,
    pub(super) file: &'a Path,
    pub(super) rows: Range<usize>,
}

impl Chunk<'_> {
    /// The rows themselves, on the device that this chunk was given to.
    pub fn array(&self) -> &Array {
        &self.array
    }

    /// The name of its sample, which is empty in a dataset of plain files.
    pub fn sample(&self) -> &str {
        &self.sample.name
    }

    /// Its sample's [metadata](Sample::metadata), which must have this type.
    #[track_caller]
    pub fn metadata<T: Any>(&self) -> Result<&T> {
        let call = Call::here("metadata");
        let other = || error!(Type, "the sample {:?} has no metadata of the type {}", self.sample(), type_name::<T>());
        self.sample.metadata.downcast_ref().ok_or_else(|| other().during(call))
    }

    /// Its file.
    pub fn file(&self) -> &Path {
        self.file
    }

    /// Which rows of that file it has.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }
}

impl fmt::Debug for Chunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Chunk");
        fields.field("sample", &self.sample()).field("file", &redacted(self.file)).field("rows", &self.rows).finish()
    }
}
