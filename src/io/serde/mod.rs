//! Rust values that implement serde's traits, to and from arrays.

mod de;
mod ser;

use std::fmt::{self, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Call, Error, Result, error};
use crate::layout::Packing;
use crate::{Array, ArrayBuilder};

impl Array {
    /// Makes an array of any values that serde can serialize. Numbers keep their widths.
    ///
    /// Structs and maps become records, and sequences lists. A plain variant of an enum is its name, and any other is
    /// a record with that name as its field. The type is discovered from the values, as by [`ArrayBuilder`].
    ///
    /// ```
    /// #[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq)]
    /// struct Track {
    ///     pt: f32,
    ///     hits: Vec<Option<u8>>,
    /// }
    ///
    /// let tracks = [Track { pt: 1.5, hits: vec![Some(3), None] }, Track { pt: 2.5, hits: vec![] }];
    /// let array = gawky::Array::from_rows(&tracks)?;
    /// assert_eq!(array.array_type()?.to_string(), "2 * {pt: float32, hits: var * ?uint8}");
    /// assert_eq!(array.to_rows::<Track>()?, tracks);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn from_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Array> {
        let (call, mut builder) = (Call::here("from_rows"), ArrayBuilder::new());
        let push =
            |(at, row)| Serialize::serialize(&row, ser::Writer(&mut builder)).map_err(|failure| failure.in_row(at));
        let pushed = rows.into_iter().enumerate().try_for_each(push);
        call.blame(pushed.and_then(|()| Array::from_host(call, &builder.into_host()?)))
    }

    /// Evaluates it, and gives each item as a value that serde can deserialize. A scalar gives one.
    #[track_caller]
    pub fn to_rows<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let call = Call::here("to_rows");
        let row = |(at, item)| T::deserialize(de::Reader(item)).map_err(|failure| failure.in_row(at));
        let host = call.blame(self.to_host(Packing::Packed))?;
        call.blame(host.items().enumerate().map(|(at, item)| row((at, item))).collect())
    }
}

/// Keeps serde's traits off the public error type.
#[derive(Debug)]
struct Failure(Error);

impl Failure {
    fn in_row(self, at: usize) -> Error {
        self.0.note("row", at.to_string())
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    fn custom<T: Display>(message: T) -> Failure {
        Failure(error!(Value, "{message}"))
    }
}

impl serde::de::Error for Failure {
    fn custom<T: Display>(message: T) -> Failure {
        Failure(error!(Type, "{message}"))
    }
}
