//! The types of numbers.

use std::fmt;
use std::str::FromStr;

use super::Storage;
use crate::error::{Error, Result, error};

/// The type of a number, as in NumPy. It prints and parses as NumPy's name: `float32`, `datetime64[ms]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DType {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    Float32,
    Float64,
    Complex64,
    Complex128,
    /// A count of ticks since 1970-01-01.
    Datetime64(TimeUnit),
    /// A count of ticks.
    Timedelta64(TimeUnit),
}

/// The length of a tick. It prints and parses as NumPy writes it between brackets: `ms`, `15s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimeUnit {
    pub(crate) step: u32,
    /// One of [`TimeUnit::BASES`].
    pub(crate) base: &'static str,
}

impl TimeUnit {
    /// From the coarsest to the finest, after NumPy's generic unit, which has no name.
    pub(crate) const BASES: [&str; 14] = ["", "Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];
}

const REAL: [(DType, Storage); 12] = [
    (DType::Bool, Storage::Bool),
    (DType::Int8, Storage::I8),
    (DType::Int16, Storage::I16),
    (DType::Int32, Storage::I32),
    (DType::Int64, Storage::I64),
    (DType::UInt8, Storage::U8),
    (DType::UInt16, Storage::U16),
    (DType::UInt32, Storage::U32),
    (DType::UInt64, Storage::U64),
    (DType::Float16, Storage::F16),
    (DType::Float32, Storage::F32),
    (DType::Float64, Storage::F64),
];

impl DType {
    /// The plain number that is stored this way.
    pub(crate) fn of(storage: Storage) -> DType {
        REAL[storage as usize].0
    }

    /// How it is stored; for a complex number, how each part is.
    pub(crate) fn storage(self) -> Storage {
        match self {
            DType::Complex64 => Storage::F32,
            DType::Complex128 => Storage::F64,
            _ => REAL.iter().find(|(dtype, _)| *dtype == self).map_or(Storage::I64, |(_, storage)| *storage),
        }
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, DType::Complex64 | DType::Complex128)
    }

    pub(crate) fn time_unit(self) -> Option<TimeUnit> {
        match self {
            DType::Datetime64(unit) | DType::Timedelta64(unit) => Some(unit),
            _ => None,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            DType::Complex64 => "complex64",
            DType::Complex128 => "complex128",
            DType::Datetime64(_) => "datetime64",
            DType::Timedelta64(_) => "timedelta64",
            real => real.storage().name(),
        })?;
        match self.time_unit() {
            Some(unit) if !unit.base.is_empty() => write!(f, "[{unit}]"),
            _ => Ok(()),
        }
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(text: &str) -> Result<DType> {
        let bracketed = text.strip_suffix(']').and_then(|text| text.split_once('['));
        match bracketed.unwrap_or((text, "")) {
            ("datetime64", unit) => Ok(DType::Datetime64(unit.parse()?)),
            ("timedelta64", unit) => Ok(DType::Timedelta64(unit.parse()?)),
            _ => (REAL.iter().map(|(dtype, _)| *dtype).chain([DType::Complex64, DType::Complex128]))
                .find(|dtype| dtype.to_string() == text)
                .ok_or_else(|| error!(Format, "{text:?} is not a dtype")),
        }
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.step != 1 {
            write!(f, "{}", self.step)?;
        }
        f.write_str(self.base)
    }
}

impl FromStr for TimeUnit {
    type Err = Error;

    fn from_str(text: &str) -> Result<TimeUnit> {
        let name = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &text[..text.len() - name.len()];
        let step = if digits.is_empty() { Some(1) } else { digits.parse().ok().filter(|&step| step > 0) };
        let base = TimeUnit::BASES.into_iter().find(|&base| base == name && (!base.is_empty() || digits.is_empty()));
        step.zip(base)
            .map(|(step, base)| TimeUnit { step, base })
            .ok_or_else(|| error!(Format, "{text:?} is not a unit of time"))
    }
}
