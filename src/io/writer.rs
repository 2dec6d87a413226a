//! Writing one file from many arrays.

use std::fmt;
use std::path::{Path, PathBuf};

use super::file::in_file;
use super::partial::Partial;
use super::save::Encoder;
use super::{Format, SaveOptions};
use crate::error::{Call, Result, error, fail};
use crate::{Array, Type};

/// Writes the rows of many arrays to one file, such as a skim of each chunk of a [`Dataset`](crate::Dataset). It holds
/// at most 262,144 rows in memory.
///
/// The file appears when it is [finished](Writer::finish). If the writer is dropped before, or a write has failed, there
/// is no new file, and an old one stays as it was.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("skim.json");
/// let mut skim = gawky::Writer::create(&path, &gawky::SaveOptions::new())?;
/// for chunk in [vec![1, 50], vec![], vec![70]].map(gawky::Array::from) {
///     skim.write(&chunk.filter(chunk.gt(30)))?;
/// }
/// skim.finish()?;
/// assert_eq!(gawky::open(&path)?.to_json()?, "[50,70]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
pub struct Writer {
    path: PathBuf,
    format: Format,
    options: SaveOptions,
    state: State,
}

enum State {
    /// No row has come. An empty array may lack the type of the others, so it is written only if none does.
    Waiting(Partial, Option<Array>),
    Writing(Encoder, Type),
    Failed,
}

impl Writer {
    /// The format is the options', or that of the path's extension.
    #[track_caller]
    pub fn create(path: impl AsRef<Path>, options: &SaveOptions) -> Result<Writer> {
        let (call, path) = (Call::here("Writer::create"), path.as_ref());
        let (format, out) = options.create(path).map_err(|error| in_file(error, path).during(call))?;
        Ok(Writer { path: path.into(), format, options: options.clone(), state: State::Waiting(out, None) })
    }

    /// Evaluates an array, and adds its rows. They must have the type of those before them. In an Arrow file, which
    /// has room for only one set of categories, categorical values become plain ones.
    #[track_caller]
    pub fn write(&mut self, rows: &Array) -> Result<()> {
        let call = Call::here("Writer::write");
        let state = std::mem::replace(&mut self.state, State::Failed);
        let rows = if self.format == Format::Arrow { rows.from_categorical() } else { rows.clone() };
        let host =
            call.blame(rows.shaped().and_then(|it| it.array().map(drop)).and_then(|()| rows.to_compact_host()))?;
        let written = || match (state, rows.item_type()?) {
            (State::Failed, _) => fail!(Value, "an earlier write has failed"),
            (State::Waiting(out, first), _) if host.len() == 0 => Ok(State::Waiting(out, first.or(Some(rows.clone())))),
            (State::Waiting(out, _), item) => {
                Ok(State::Writing(Encoder::new((&host, false), self.format, &self.options, true, out)?, item))
            }
            (state, _) if host.len() == 0 => Ok(state),
            (State::Writing(_, first), item) if item != first => {
                let other = error!(Type, "the rows differ in type from those before them");
                Err(other.note("before", first.to_string()).note("now", item.to_string()))
            }
            (State::Writing(mut encoder, item), _) => encoder.write(&host).map(|()| State::Writing(encoder, item)),
        };
        self.state = written().map_err(|error| in_file(error, &self.path).during(call))?;
        Ok(())
    }

    /// Completes the file, and gives it its name.
    #[track_caller]
    pub fn finish(self) -> Result<()> {
        let call = Call::here("Writer::finish");
        let encoder = match self.state {
            State::Failed => Err(error!(Value, "an earlier write has failed")),
            State::Writing(encoder, _) => Ok(encoder),
            State::Waiting(out, empty) => {
                (empty.map_or_else(|| Array::from_json("[]"), Ok).and_then(|it| it.to_compact_host()))
                    .and_then(|host| Encoder::new((&host, false), self.format, &self.options, false, out))
            }
        };
        encoder.and_then(Encoder::finish).map_err(|error| in_file(error, &self.path).during(call))
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("path", &self.path).field("format", &self.format).finish_non_exhaustive()
    }
}
