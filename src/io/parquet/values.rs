//! From a column's stored values to numbers, strings and categories.

use std::ops::Deref;

use arrow_buffer::i256;
use gawky_kernels::Native;
use parquet::data_type::Int96;

use super::pooled_vec::PooledVec;
use crate::device::{require_memory, reserve};
use crate::error::{Result, error, fail};
use crate::io::arrow::decimal;
use crate::io::assemble::{Categories, Strings};
use crate::layout::{Host, NOT_A_TIME};
use crate::plan::HostBuffer;
use crate::types::{DType, Storage};

/// What a column's values become.
#[derive(Clone, Copy)]
pub(super) enum Values {
    Nothing,
    Numbers(DType),
    /// Times that gawky wrote in a finer unit, or with null for NaT.
    Times {
        dtype: DType,
        divisor: i64,
    },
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
pub(super) struct Stored<T, V: Deref<Target = [T]> = Vec<T>> {
    pub values: V,
    pub valued: Option<Vec<bool>>,
}

pub(super) type Pooled<T> = Stored<T, PooledVec<T>>;

impl<T, V: Deref<Target = [T]>> Stored<T, V> {
    fn len(&self) -> usize {
        self.valued.as_ref().map_or(self.values.len(), Vec::len)
    }

    fn items<'a>(&'a self) -> impl Iterator<Item = Option<&'a T>>
    where
        T: 'a,
    {
        let mut values = self.values.iter();
        (0..self.len())
            .map(move |at| if self.valued.as_ref().is_none_or(|valued| valued[at]) { values.next() } else { None })
    }

    /// `absent` stands where an item has no value.
    fn filled<U: Copy>(&self, absent: U, convert: impl Fn(&T) -> Result<U>) -> Result<Vec<U>> {
        let mut items = Vec::new();
        reserve(&mut items, self.len())?;
        for item in self.items() {
            items.push(item.map_or(Ok(absent), &convert)?);
        }
        Ok(items)
    }

    fn mapped<U: Copy + Default>(&self, convert: impl Fn(&T) -> U) -> Result<Vec<U>> {
        let mut items = Vec::new();
        reserve(&mut items, self.len())?;
        items.extend(self.items().map(|item| item.map(&convert).unwrap_or_default()));
        Ok(items)
    }
}

impl<T: Copy + Default, V: Deref<Target = [T]> + Into<HostBuffer>> Stored<T, V>
where
    Vec<T>: Into<HostBuffer>,
{
    pub fn spread(self) -> Result<HostBuffer> {
        Ok(if self.valued.is_some() { self.mapped(|&value| value)?.into() } else { self.values.into() })
    }
}

/// `None` outside the years 1677 to 2262.
pub(super) fn nanoseconds(time: &Int96) -> Option<i64> {
    // Both counts wrap, and agree only if neither has.
    Some(time.to_nanos()).filter(|nanoseconds| (nanoseconds / 1_000_000_000).abs_diff(time.to_seconds()) <= 1)
}

impl Values {
    /// No items, for the sake of their Form.
    pub fn empty(self) -> Host {
        match self {
            Values::Nothing => Host::empty(),
            Values::Numbers(_) | Values::Times { .. } | Values::Decimals { .. } => self.numbers(Vec::<u8>::new()),
            _ => self.text(&Stored::<&[u8]> { values: Vec::new(), valued: None }),
        }
    }

    /// Unsigned integers are stored as the signed ones with the same bits, and float16 as bytes.
    pub fn numbers(self, data: impl Into<HostBuffer>) -> Host {
        let dtype =
            if let Values::Numbers(dtype) | Values::Times { dtype, .. } = self { dtype } else { DType::Float64 };
        Host::numbers(dtype, HostBuffer::new(dtype.storage(), data.into().bytes().clone()))
    }

    pub fn of_int32(self, stored: Pooled<i32>) -> Result<Host> {
        let Values::Numbers(dtype) = self else { return self.of_integers(&stored, |&value| value.into()) };
        Ok(match dtype.storage() {
            Storage::I8 | Storage::U8 => self.numbers(stored.mapped(|&value| value as u8)?),
            Storage::I16 | Storage::U16 => self.numbers(stored.mapped(|&value| value as u16)?),
            Storage::I64 => self.numbers(stored.mapped(|&value| i64::from(value))?),
            _ => self.numbers(stored.spread()?),
        })
    }

    pub fn of_int64(self, stored: Pooled<i64>) -> Result<Host> {
        let Values::Numbers(_) = self else { return self.of_integers(&stored, |&value| value) };
        Ok(self.numbers(stored.spread()?))
    }

    fn of_integers<T: Native>(self, stored: &Pooled<T>, widened: impl Fn(&T) -> i64) -> Result<Host> {
        Ok(match self {
            Values::Decimals { scale } => self.numbers(stored.mapped(|it| decimal(widened(it).into(), scale))?),
            Values::Times { divisor, .. } => self.numbers(stored.filled(NOT_A_TIME, |it| match widened(it) {
                ticks if ticks % divisor == 0 => Ok(ticks / divisor),
                _ => fail!(Format, "a time has a fraction of a second, though the column is noted to have none"),
            })?),
            _ => Host::empty(),
        })
    }

    pub fn of_int96(self, stored: Stored<Int96>) -> Result<Host> {
        let far = || error!(Format, "an INT96 timestamp is outside the years that its unit holds");
        Ok(self.numbers(match self {
            Values::Numbers(DType::Datetime64(unit)) if unit.base == "us" => stored.mapped(Int96::to_micros)?,
            _ => stored.filled(0, |time| nanoseconds(time).ok_or_else(far))?,
        }))
    }

    pub fn of_bytes(self, stored: Stored<impl AsRef<[u8]>>) -> Result<Host> {
        // A missing item takes no room in the file, and its full size here. Growing by doubling needs as much again.
        let width = if let Values::Bytes(size) = self { size } else { size_of::<i64>() };
        require_memory(stored.len().saturating_mul(width).saturating_mul(2))?;
        match self {
            Values::Numbers(_) => Ok(self.numbers(fixed_width(&stored, 2))),
            Values::Decimals { scale } => Ok(self.numbers(stored.filled(0.0, |digits| {
                let digits = digits.as_ref();
                let mut wide = [digits.first().map_or(0, |&first| (first as i8 >> 7) as u8); 32];
                let Some(start) = wide.len().checked_sub(digits.len()) else {
                    fail!(Limit, "a decimal has more than 256 bits");
                };
                wide[start..].copy_from_slice(digits);
                Ok(decimal(i256::from_be_bytes(wide), scale))
            })?)),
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
}

fn fixed_width(stored: &Stored<impl AsRef<[u8]>>, size: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (count, item) in (1..).zip(stored.items()) {
        bytes.extend_from_slice(item.map_or(&[], AsRef::as_ref));
        bytes.resize(count * size, 0);
    }
    bytes
}
