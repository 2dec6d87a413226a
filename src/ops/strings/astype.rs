//! Reading numbers from strings.

use crate::array::Array;
use crate::error::{Result, error, fail};
use crate::layout::{Layout, NOT_A_TIME};
use crate::ops::types::{cast, parse_time};
use crate::plan::{HostBuffer, Scalar};
use crate::types::{DType, Storage, TimeUnit};

impl Array {
    /// Reads each string as a real number or a time, like `ak.strings_astype`. It runs at once, on the host.
    ///
    /// A time is in ISO 8601, such as `2024-03-01T12:00:00Z` or `2024-03-01`, and in UTC unless it has an offset.
    ///
    /// ```
    /// let numbers = gawky::Array::from_json(r#"[["1.5", " -2e1 "], []]"#)?.strings_astype(gawky::DType::Float64);
    /// assert_eq!(numbers.to_json()?, "[[1.5,-20.0],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn strings_astype(&self, dtype: DType) -> Array {
        self.str().each("strings_astype", |cx, text| {
            let own = parsed_as(dtype)?;
            let host = text.on_host(cx)?;
            let read = |(at, bytes)| {
                let text = String::from_utf8_lossy(bytes);
                let number =
                    own.time_unit().map_or_else(|| number(&text, own.storage()), |unit| ticks(text.trim(), unit));
                number.ok_or_else(|| error!(Value, "string {at}, {text:?}, is not a valid {dtype}"))
            };
            let numbers = host.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
            let numbers = host.placed(Layout::from_host(own, HostBuffer::from_scalars(own.storage(), numbers)));
            if own == dtype { Ok(numbers) } else { cast(&numbers, dtype) }
        })
    }
}

/// The dtype that text is read into, on its way to `dtype`. Nanoseconds span only six centuries.
fn parsed_as(dtype: DType) -> Result<DType> {
    let time = |base| Ok(DType::Datetime64(TimeUnit { step: 1, base }));
    match dtype {
        DType::Datetime64(TimeUnit { base: "", .. }) => fail!(Type, "a time needs a unit, as in datetime64[s]"),
        DType::Datetime64(TimeUnit { base: "ns", .. }) => time("ns"),
        DType::Datetime64(TimeUnit { base: "ps" | "fs" | "as", .. })
        | DType::Timedelta64(_)
        | DType::Complex64
        | DType::Complex128 => fail!(Type, "strings are not read as {dtype}"),
        DType::Datetime64(_) => time("us"),
        real => Ok(real),
    }
}

fn ticks(text: &str, unit: TimeUnit) -> Option<Scalar> {
    if text.is_empty() || text.eq_ignore_ascii_case("NaT") {
        return Some(NOT_A_TIME.into());
    }
    let time = parse_time(text)?;
    Some(if unit.base == "ns" { time.timestamp_nanos_opt()? } else { time.timestamp_micros() }.into())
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
