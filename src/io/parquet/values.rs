//! From a column's stored values to numbers, strings and categories.

use parquet::data_type::Int96;

use crate::device::require_memory;
use crate::error::{Result, fail};
use crate::io::arrow::decimal;
use crate::io::assemble::{Categories, Strings};
use crate::layout::Host;
use crate::plan::HostBuffer;
use crate::types::{DType, Storage};

/// What a column's values become.
#[derive(Clone, Copy)]
pub(super) enum Values {
    Nothing,
    Numbers(DType),
    /// The nearest float64.
    Decimals {
        scale: i8,
    },
    Text {
        utf8: bool,
    },
    Categories {
        utf8: bool,
    },
    /// Byte strings of one size.
    Bytes(usize),
}

/// A column's values, and which of its items have one, unless all do.
pub(super) struct Stored<T> {
    pub values: Vec<T>,
    pub valued: Option<Vec<bool>>,
}

impl<T> Stored<T> {
    fn len(&self) -> usize {
        self.valued.as_ref().map_or(self.values.len(), Vec::len)
    }

    fn items(&self) -> impl Iterator<Item = Option<&T>> {
        let mut values = self.values.iter();
        (0..self.len())
            .map(move |at| if self.valued.as_ref().is_none_or(|valued| valued[at]) { values.next() } else { None })
    }

    fn mapped<U: Default>(&self, convert: impl Fn(&T) -> U) -> Vec<U> {
        self.items().map(|item| item.map(&convert).unwrap_or_default()).collect()
    }

    fn try_mapped<U: Default>(&self, convert: impl Fn(&T) -> Result<U>) -> Result<Vec<U>> {
        self.items().map(|item| item.map_or_else(|| Ok(U::default()), &convert)).collect()
    }
}

impl<T: Copy + Default> Stored<T> {
    pub fn spread(self) -> Vec<T> {
        if self.valued.is_some() { self.mapped(|&value| value) } else { self.values }
    }
}

impl Values {
    /// No items, for the sake of their Form.
    pub fn empty(self) -> Host {
        match self {
            Values::Nothing => Host::empty(),
            Values::Numbers(_) | Values::Decimals { .. } => self.numbers(Vec::<u8>::new()),
            _ => self.text(&Stored::<&[u8]> { values: Vec::new(), valued: None }),
        }
    }

    /// Unsigned integers are stored as the signed ones with the same bits, and float16 as bytes.
    pub fn numbers(self, data: impl Into<HostBuffer>) -> Host {
        let dtype = if let Values::Numbers(dtype) = self { dtype } else { DType::Float64 };
        Host::numbers(dtype, HostBuffer::new(dtype.storage(), data.into().bytes().clone()))
    }

    pub fn of_int32(self, stored: Stored<i32>) -> Result<Host> {
        let Values::Numbers(dtype) = self else { return self.decimals(&stored, |&value| Some(value.into())) };
        Ok(match dtype.storage() {
            Storage::I8 | Storage::U8 => self.numbers(stored.mapped(|&value| value as u8)),
            Storage::I16 | Storage::U16 => self.numbers(stored.mapped(|&value| value as u16)),
            Storage::I64 => self.numbers(stored.mapped(|&value| i64::from(value))),
            _ => self.numbers(stored.spread()),
        })
    }

    pub fn of_int64(self, stored: Stored<i64>) -> Result<Host> {
        let Values::Numbers(_) = self else { return self.decimals(&stored, |&value| Some(value.into())) };
        Ok(self.numbers(stored.spread()))
    }

    pub fn of_int96(self, stored: Stored<Int96>) -> Result<Host> {
        // Both counts wrap, and agree only if neither has.
        let exact = |time: &Int96| match time.to_nanos() {
            nanoseconds if (nanoseconds / 1_000_000_000).abs_diff(time.to_seconds()) <= 1 => Ok(nanoseconds),
            _ => fail!(Value, "an INT96 timestamp is outside the years 1677 to 2262, which datetime64[ns] holds"),
        };
        Ok(self.numbers(stored.try_mapped(exact)?))
    }

    pub fn of_bytes(self, stored: Stored<impl AsRef<[u8]>>) -> Result<Host> {
        match self {
            Values::Numbers(_) => Ok(self.numbers(fixed_width(&stored, 2))),
            Values::Decimals { .. } => self.decimals(&stored, |digits| {
                let sign = digits.as_ref().first().map_or(0, |&first| i128::from(first as i8 >> 7));
                digits
                    .as_ref()
                    .iter()
                    .try_fold(sign, |value: i128, &byte| Some(value.checked_mul(256)? + i128::from(byte)))
            }),
            // A missing item takes no room in the file, and its full size here.
            Values::Bytes(size) => require_memory(stored.len().saturating_mul(size)).map(|()| self.text(&stored)),
            _ => Ok(self.text(&stored)),
        }
    }

    fn text(self, stored: &Stored<impl AsRef<[u8]>>) -> Host {
        let items = stored.items().map(|item| item.map(AsRef::as_ref));
        match self {
            Values::Bytes(size) => {
                Host::text(false, fixed_width(stored, size), |bytes| Host::regular(size, items.count(), bytes))
            }
            Values::Categories { utf8 } => {
                let mut categories = Categories::default();
                let codes: Vec<i64> = items.map(|item| item.map_or(0, |text| categories.code(text))).collect();
                if stored.values.is_empty() && !codes.is_empty() {
                    categories.code(b"");
                }
                Host::categorical(codes, false, categories.finish(utf8))
            }
            _ => {
                let mut strings = Strings::default();
                items.for_each(|item| strings.push(item.unwrap_or_default()));
                strings.finish(matches!(self, Values::Text { utf8: true }))
            }
        }
    }

    fn decimals<T>(self, stored: &Stored<T>, digits: impl Fn(&T) -> Option<i128>) -> Result<Host> {
        let Values::Decimals { scale } = self else { return Ok(Host::empty()) };
        Ok(self.numbers(stored.try_mapped(|value| decimal(digits(value), scale))?))
    }
}

fn fixed_width(stored: &Stored<impl AsRef<[u8]>>, size: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (count, item) in (1..).zip(stored.items()) {
        bytes.extend_from_slice(item.map_or(&[], AsRef::as_ref));
        bytes.resize(count * size, 0);
    }
    bytes
}
