//! The text files of an analysis: corrections, luminosity masks, histograms and plots.

use std::io::Write;
use std::path::Path;

use super::file::{File, in_file, io_error};
use super::format::is_gzip_name;
use super::json::decoded;
use super::partial::Partial;
use super::{Format, OpenOptions};
use crate::error::{Call, Result, error, fail};
use crate::{CorrectionSet, Histogram, LumiMask, Plot};

/// The text of a file, read as that of a JSON file is: it may be gzipped, and in UTF-8 or, with a byte-order mark, UTF-16.
#[track_caller]
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    parsed("read_text", path.as_ref(), |text| Ok(text.into()))
}

#[track_caller]
fn parsed<T>(operation: &'static str, path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let call = Call::here(operation);
    let read = || {
        let input = File::open(path, &OpenOptions::new().format(Format::Json))?.input;
        parse(&decoded(&input.read(0, input.size())?)?)
    };
    read().map_err(|error| in_file(error, path).blamed_on(call))
}

#[track_caller]
fn write(operation: &'static str, path: &Path, text: Result<String>) -> Result<()> {
    let call = Call::here(operation);
    let text = call.blame(text)?;
    let written = Partial::create(path, is_gzip_name(path))
        .and_then(|mut out| out.write_all(text.as_bytes()).map_err(io_error).and_then(|()| out.finish()));
    written.map_err(|error| in_file(error, path).during(call))
}

/// JSON under the name of another format would replace a file of that format, and no program would read it.
fn require_json_name(path: &Path) -> Result<()> {
    let is_picture =
        path.extension().is_some_and(|it| ["svg", "png", "pdf"].iter().any(|name| it.eq_ignore_ascii_case(name)));
    if is_picture || Format::of_name(path).is_some_and(|format| !format.is_json()) {
        let refusal = error!(Value, "histograms are saved as JSON, and this name is that of another format");
        return Err(in_file(refusal.note("help", "end it with .json; `save_svg` draws, and Uproot writes ROOT"), path));
    }
    Ok(())
}

impl CorrectionSet {
    /// Reads a file, which may be gzipped.
    #[track_caller]
    pub fn open(path: impl AsRef<Path>) -> Result<CorrectionSet> {
        parsed("CorrectionSet::open", path.as_ref(), CorrectionSet::from_json)
    }
}

impl LumiMask {
    /// Reads a file, which may be gzipped.
    #[track_caller]
    pub fn open(path: impl AsRef<Path>) -> Result<LumiMask> {
        parsed("LumiMask::open", path.as_ref(), LumiMask::from_json)
    }
}

impl Histogram {
    /// Reads a file of UHI's JSON that has one histogram.
    #[track_caller]
    pub fn open(path: impl AsRef<Path>) -> Result<Histogram> {
        parsed("Histogram::open", path.as_ref(), |text| match &Histogram::all_from_uhi(text)?[..] {
            [(_, only)] => Ok(only.clone()),
            all => fail!(Value, "the file has {} histograms; `Histogram::open_all` reads them by name", all.len()),
        })
    }

    /// Reads a file of UHI's JSON, and gives its histograms with their names. One that is alone in it has the empty name.
    #[track_caller]
    pub fn open_all(path: impl AsRef<Path>) -> Result<Vec<(String, Histogram)>> {
        parsed("Histogram::open_all", path.as_ref(), Histogram::all_from_uhi)
    }

    /// Writes [`Histogram::to_svg`] to a file. If that fails, an old file is left whole.
    #[track_caller]
    pub fn save_svg(&self, path: impl AsRef<Path>) -> Result<()> {
        write("save_svg", path.as_ref(), self.to_svg())
    }

    /// Writes [`Histogram::to_uhi`] to a file. If that fails, an old file is left whole.
    #[track_caller]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write("save", path.as_ref(), require_json_name(path.as_ref()).and_then(|()| self.to_uhi()))
    }

    /// Evaluates histograms in one pass, and writes them by name to one file of UHI's JSON.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("histograms.json");
    /// use gawky::{Array, Bins, Histogram};
    ///
    /// let jets = Histogram::of([(Array::from(vec![4, 4, 5]), Bins::integer(4, 6))]);
    /// Histogram::save_all(&path, [("jets", &jets)])?;
    /// assert_eq!(Histogram::open(&path)?.values().to_json()?, "[0,2,1,0]");
    /// assert!(jets.save(path.with_extension("root")).is_err());
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn save_all<'a>(
        path: impl AsRef<Path>,
        named: impl IntoIterator<Item = (impl ToString, &'a Histogram)>,
    ) -> Result<()> {
        let named: Vec<_> = named.into_iter().map(|(name, histogram)| (name.to_string(), histogram)).collect();
        write("save_all", path.as_ref(), require_json_name(path.as_ref()).and_then(|()| Histogram::all_to_uhi(&named)))
    }
}

impl Plot {
    /// Writes [`Plot::to_svg`] to a file. If that fails, an old file is left whole.
    #[track_caller]
    pub fn save_svg(&self, path: impl AsRef<Path>) -> Result<()> {
        write("save_svg", path.as_ref(), self.to_svg())
    }
}
