//! One value of any dtype.

use std::fmt;

use half::f16;

use crate::{DType, Native};

/// One value and its dtype. Equality is on the bits, so NaN equals itself and `0.0` is not `-0.0`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    dtype: DType,
    bits: u64,
}

impl Scalar {
    /// Keeps the low bytes of `bits` that the dtype has room for.
    pub fn from_bits(dtype: DType, bits: u64) -> Scalar {
        Scalar { dtype, bits: bits & (u64::MAX >> (64 - 8 * dtype.size())) }
    }

    /// Wraps into an integer type, rounds into a float type, and tests for zero into `Bool`.
    pub fn int(dtype: DType, value: i128) -> Scalar {
        match dtype {
            DType::Bool => Scalar::from(value != 0),
            DType::F32 => Scalar::from(value as f32),
            DType::F16 | DType::F64 => Scalar::float(dtype, value as f64),
            _ => Scalar::from_bits(dtype, value as u64),
        }
    }

    /// Rounds into a float type. Into an integer type it truncates and saturates, and NaN gives 0.
    pub fn float(dtype: DType, value: f64) -> Scalar {
        match dtype {
            DType::Bool => Scalar::from(value != 0.0),
            DType::F16 => Scalar::from(f16::from_f64(value)),
            DType::F32 => Scalar::from(value as f32),
            DType::F64 => Scalar::from(value),
            _ => Scalar::int(dtype, (value as i128).clamp(dtype.range().0, dtype.range().1)),
        }
    }

    pub fn zero(dtype: DType) -> Scalar {
        Scalar { dtype, bits: 0 }
    }

    /// The least value: minus infinity for floats.
    pub fn lowest(dtype: DType) -> Scalar {
        if dtype == DType::Bool { Scalar::from(false) } else { Scalar::float(dtype, f64::NEG_INFINITY) }
    }

    /// The greatest value: infinity for floats.
    pub fn highest(dtype: DType) -> Scalar {
        Scalar::float(dtype, f64::INFINITY)
    }

    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// The stored bytes, extended with zeros.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Exact for integers and booleans; a float is truncated.
    pub fn as_int(self) -> i128 {
        let spare = 64 - 8 * self.dtype.size();
        match self.dtype {
            dtype if dtype.is_float() => self.as_float() as i128,
            dtype if dtype.is_signed() => i128::from((self.bits << spare) as i64 >> spare),
            _ => i128::from(self.bits),
        }
    }

    /// Exact for floats; an integer is rounded.
    pub fn as_float(self) -> f64 {
        match self.dtype {
            DType::F16 => f16::from_bits(self.bits as u16).to_f64(),
            DType::F32 => f64::from(f32::from_bits(self.bits as u32)),
            DType::F64 => f64::from_bits(self.bits),
            _ => self.as_int() as f64,
        }
    }

    pub fn as_bool(self) -> bool {
        self.as_float() != 0.0
    }

    pub fn is_nan(self) -> bool {
        self.as_float().is_nan()
    }

    /// The definition of a cast: see [`Scalar::int`] and [`Scalar::float`].
    pub fn cast(self, to: DType) -> Scalar {
        if self.dtype.is_float() { Scalar::float(to, self.as_float()) } else { Scalar::int(to, self.as_int()) }
    }

    /// Orders two values of one dtype; `None` if either is NaN.
    pub fn compare(self, other: Scalar) -> Option<std::cmp::Ordering> {
        if self.dtype.is_float() {
            self.as_float().partial_cmp(&other.as_float())
        } else {
            Some(self.as_int().cmp(&other.as_int()))
        }
    }
}

impl<T: Native> From<T> for Scalar {
    fn from(value: T) -> Scalar {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Scalar { dtype: T::DTYPE, bits: u64::from_le_bytes(bytes) }
    }
}

impl From<bool> for Scalar {
    fn from(value: bool) -> Scalar {
        Scalar { dtype: DType::Bool, bits: u64::from(value) }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dtype {
            DType::Bool => write!(f, "{}", self.as_bool()),
            DType::F16 | DType::F32 => write!(f, "{:?}", self.as_float() as f32),
            DType::F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_int()),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.dtype)
    }
}
