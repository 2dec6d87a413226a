//! Reading numbers from strings.

use crate::array::Array;
use crate::error::{Result, error, fail};
use crate::layout::Layout;
use crate::plan::{HostBuffer, Scalar};
use crate::types::{DType, Storage};

impl Array {
    /// Reads each string as a real number, like `ak.strings_astype`. It runs at once, on the host.
    ///
    /// ```
    /// let numbers = gawky::Array::from_json(r#"[["1.5", " -2e1 "], []]"#)?.strings_astype(gawky::DType::Float64);
    /// assert_eq!(numbers.to_json()?, "[[1.5,-20.0],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn strings_astype(&self, dtype: DType) -> Array {
        self.str().each("strings_astype", |cx, text| {
            if dtype.is_complex() || dtype.time_unit().is_some() {
                fail!(Type, "strings are read as real numbers, not as {dtype}");
            }
            let (host, storage) = (text.on_host(cx)?, dtype.storage());
            let read = |(at, bytes)| {
                let text = String::from_utf8_lossy(bytes);
                number(&text, storage).ok_or_else(|| error!(Value, "string {at}, {text:?}, is not a valid {dtype}"))
            };
            let numbers = host.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
            Ok(host.placed(Layout::from_host(dtype, HostBuffer::from_scalars(storage, numbers))))
        })
    }
}

fn number(text: &str, storage: Storage) -> Option<Scalar> {
    let (least, most) = storage.range();
    match storage {
        Storage::Bool => Some((!text.is_empty()).into()),
        _ if storage.is_float() => Some(Scalar::float(storage, text.trim().parse().ok()?)),
        _ => text
            .trim()
            .parse()
            .ok()
            .filter(|value| (least..=most).contains(value))
            .map(|value| Scalar::int(storage, value)),
    }
}
