//! The options of opening a file.

use std::fmt;
use std::io;
use std::ops::{Bound, Range, RangeBounds};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use super::table::Table;
use super::{ByteSource, Format, JsonOptions};
use crate::error::{Call, Result};
use crate::layout::Packing;
use crate::{Array, Device, Type};

type Opener = Arc<dyn Fn(&Path) -> io::Result<Box<dyn ByteSource>> + Send + Sync>;

/// Options only hold these and never change them, so no panic can leave them half changed.
pub(super) struct Held<T>(pub AssertUnwindSafe<T>);

impl<T: Clone> Clone for Held<T> {
    fn clone(&self) -> Held<T> {
        Held(AssertUnwindSafe(self.0.0.clone()))
    }
}

impl<T> fmt::Debug for Held<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// How a file is opened.
///
/// ```no_run
/// let options = gawky::OpenOptions::new().group_by_prefix(true).columns(["Jet.pt", "MET"]);
/// let events = gawky::open_with("events.parquet", &options)?;
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    pub(super) format: Option<Format>,
    pub(super) json: JsonOptions,
    #[cfg_attr(not(feature = "root"), allow(dead_code))]
    pub(super) tree: Option<String>,
    pub(super) columns: Option<Vec<String>>,
    pub(super) group_by_prefix: bool,
    pub(super) rows: Option<Range<usize>>,
    pub(super) item_type: Option<Type>,
    /// Whether the rows are to be concatenated with other files'.
    pub(super) is_joined: bool,
    pub(super) partition: Option<String>,
    pub(super) device: Option<Held<Device>>,
    pub(super) opener: Option<Held<Opener>>,
}

impl OpenOptions {
    /// Every column, as the file has it.
    pub fn new() -> OpenOptions {
        OpenOptions::default()
    }

    /// The file's format, whatever its extension.
    pub fn format(self, format: Format) -> OpenOptions {
        OpenOptions { format: Some(format), ..self }
    }

    /// Keeps only these fields. A dot goes into a record, through any lists, and `*` stands for any part of a name.
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> OpenOptions {
        OpenOptions { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// Makes the columns `Jet_pt` and `Jet_eta` one list of records, `Jet`, and `MET_pt` a field of the record `MET`.
    ///
    /// A column whose lists plainly differ from the others' keeps its name. This is done before columns are selected.
    pub fn group_by_prefix(self, group_by_prefix: bool) -> OpenOptions {
        OpenOptions { group_by_prefix, ..self }
    }

    /// The TTree or RNTuple to read from a ROOT file, such as `Events` or `folder/tree`. By default it is the only one,
    /// or else `Events`.
    pub fn tree(self, name: &str) -> OpenOptions {
        OpenOptions { tree: Some(name.into()), ..self }
    }

    /// How JSON is read. The file's format decides whether it is line-delimited.
    pub fn json(self, json: JsonOptions) -> OpenOptions {
        OpenOptions { json, ..self }
    }

    /// Keeps only these rows, and reads only the row groups, batches, baskets or clusters that hold them. As in a
    /// slice, the range may reach past the last row. In a [`Dataset`](crate::Dataset) it applies to each file.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("numbers.parquet");
    /// gawky::Array::from(vec![10, 11, 12, 13]).save(&path)?;
    /// assert_eq!(gawky::open_with(&path, &gawky::OpenOptions::new().rows(1..3))?.to_json()?, "[11,12]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn rows(self, rows: impl RangeBounds<usize>) -> OpenOptions {
        let start = match rows.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let stop = match rows.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&stop) => stop,
            Bound::Unbounded => usize::MAX,
        };
        OpenOptions { rows: Some(start..stop.max(start)), ..self }
    }

    /// The array's device. Unlike [`Array::to_device`], this joins no columns of several files before they are needed.
    pub fn device(self, device: &Device) -> OpenOptions {
        OpenOptions { device: Some(Held(AssertUnwindSafe(device.clone()))), ..self }
    }

    /// Gets each file's bytes from the [`ByteSource`] that `open` gives for its path, which may then be any name.
    pub fn opener<S: ByteSource + 'static>(
        self,
        open: impl Fn(&Path) -> io::Result<S> + Send + Sync + 'static,
    ) -> OpenOptions {
        let opener: Opener = Arc::new(move |path| Ok(Box::new(open(path)?)));
        OpenOptions { opener: Some(Held(AssertUnwindSafe(opener))), ..self }
    }

    /// Adds columns that have one value for the whole file: the fields of a JSON object, as in a
    /// [`FoundFile`](crate::FoundFile). A column of the file's own comes before one of the same name.
    pub fn partition(self, json: &str) -> OpenOptions {
        OpenOptions { partition: (!json.is_empty()).then(|| json.into()), ..self }
    }

    /// Gives the rows the type that [`common_type`](crate::common_type) has found for this file and others. The type
    /// says which columns are kept, in place of [`OpenOptions::columns`].
    pub fn item_type(self, item_type: Type) -> OpenOptions {
        OpenOptions { item_type: Some(item_type), ..self }
    }

    /// Groups and selects the columns that another reader has given, as opening their file would have.
    ///
    /// ```
    /// let flat = gawky::Array::from_json(r#"[{"Jet_pt": [30], "Jet_eta": [2]}]"#)?;
    /// let events = gawky::OpenOptions::new().group_by_prefix(true).columns(["Jet.pt"]).arrange(&flat)?;
    /// assert_eq!(events.to_json()?, r#"[{"Jet":[{"pt":30}]}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn arrange(&self, columns: &Array) -> Result<Array> {
        let call = Call::here("OpenOptions::arrange");
        let arranged = || {
            let table = Table { scalar: columns.is_scalar()?, ..Table::in_memory(&columns.to_host(Packing::Packed)?) };
            table.into_array(call, None, self)
        };
        arranged().map_err(|error| error.during(call))
    }
}
