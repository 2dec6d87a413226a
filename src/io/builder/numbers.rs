//! A column of numbers that widens to hold whatever is appended.

use crate::error::{Result, fail};
use crate::layout::Host;
use crate::plan::HostBuffer;
use crate::types::DType;

#[derive(Clone, Copy)]
pub(in crate::io) enum Number {
    Signed(i64),
    /// Only for values that int64 cannot hold.
    Large(u64),
    Real(f64),
    Complex(f64, f64),
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number::Signed(value)
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Number {
        Number::Real(value)
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Number {
        i64::try_from(value).map_or(Number::Large(value), Number::Signed)
    }
}

#[derive(Clone)]
enum Values {
    Signed(Vec<i64>),
    Unsigned(Vec<u64>),
    Real(Vec<f64>),
    Complex(Vec<[f64; 2]>),
}

#[derive(Clone)]
pub(super) struct Numbers {
    values: Values,
    /// The dtype that every number came as, if they agree.
    common: Option<DType>,
}

impl Numbers {
    pub fn new(dtype: DType) -> Numbers {
        Numbers { values: Values::Signed(Vec::new()), common: Some(dtype) }
    }

    /// Appends a number only if the column need not change for it.
    #[inline(always)]
    pub fn push_alike(&mut self, number: Number, dtype: DType) -> bool {
        match (&mut self.values, number) {
            _ if self.common.is_some_and(|common| common != dtype) => return false,
            (Values::Signed(values), Number::Signed(value)) => values.push(value),
            (Values::Real(values), Number::Real(value)) => values.push(value),
            (Values::Real(values), Number::Signed(value)) => values.push(value as f64),
            _ => return false,
        }
        true
    }

    pub fn push(&mut self, number: Number, dtype: DType) -> Result<()> {
        self.common = self.common.filter(|&common| common == dtype);
        if self.push_alike(number, dtype) { Ok(()) } else { self.widen_for(number) }
    }

    fn widen_for(&mut self, number: Number) -> Result<()> {
        let parts = match number {
            Number::Signed(value) => [value as f64, 0.0],
            Number::Large(value) => [value as f64, 0.0],
            Number::Real(value) => [value, 0.0],
            Number::Complex(real, imaginary) => [real, imaginary],
        };
        loop {
            self.values = match (&mut self.values, number) {
                (Values::Complex(values), _) => break values.push(parts),
                (Values::Real(values), Number::Complex(..)) => {
                    Values::Complex(values.iter().map(|&real| [real, 0.0]).collect())
                }
                (Values::Real(values), _) => break values.push(parts[0]),
                (Values::Unsigned(values), Number::Large(value)) => break values.push(value),
                (Values::Unsigned(values), Number::Signed(value @ 0..)) => break values.push(value as u64),
                (Values::Signed(values), Number::Large(_)) if values.iter().all(|&value| value >= 0) => {
                    Values::Unsigned(values.iter().map(|&value| value as u64).collect())
                }
                (Values::Signed(_), Number::Large(_)) | (Values::Unsigned(_), Number::Signed(_)) => {
                    fail!(Value, "no integer type holds both negative numbers and numbers above {}", i64::MAX)
                }
                (Values::Signed(values), _) => Values::Real(values.iter().map(|&value| value as f64).collect()),
                (Values::Unsigned(values), _) => Values::Real(values.iter().map(|&value| value as f64).collect()),
            };
        }
        Ok(())
    }

    pub fn finish(self) -> Host {
        let wide: HostBuffer = match self.values {
            Values::Signed(values) => values.into(),
            Values::Unsigned(values) => values.into(),
            Values::Real(values) => values.into(),
            Values::Complex(values) => return Host::numbers(DType::Complex128, values.into_flattened()),
        };
        match self.common.filter(|dtype| dtype.storage() != wide.dtype()) {
            Some(narrow) => {
                let storage = narrow.storage();
                Host::numbers(narrow, HostBuffer::from_scalars(storage, wide.scalars().map(|n| n.cast(storage))))
            }
            None => Host::numbers(DType::of(wide.dtype()), wide),
        }
    }
}
