//! Arguments that may be arrays or plain Rust values.

use super::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::Layout;
use crate::plan::{Domain, Node, Scalar};
use crate::types::{DType, Storage};

/// An array, or a plain number or string that stands for itself everywhere.
///
/// Plain numbers are weak, as Python's are in NumPy: in arithmetic they take the other operand's dtype, so
/// `float32 * 2.0` stays float32. [`Operand::typed`] gives one a dtype of its own.
#[derive(Clone, Debug)]
pub struct Operand {
    /// A plain value is here too, as a scalar of its default dtype.
    pub(crate) array: Array,
    pub(crate) plain: Option<Plain>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Plain {
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

impl Plain {
    /// The dtype that it has when nothing else gives it one.
    pub fn dtype(self) -> DType {
        match self {
            Plain::Bool(_) => DType::Bool,
            Plain::Int(value) if value > i64::MAX.into() => DType::UInt64,
            Plain::Int(_) => DType::Int64,
            Plain::Float(_) => DType::Float64,
            Plain::Complex(..) => DType::Complex128,
        }
    }

    /// This value at every position. An integer that the dtype cannot hold is an error; a float is truncated.
    pub fn on(self, domain: &Domain, dtype: DType) -> Result<Layout> {
        let storage = dtype.storage();
        let (real, imaginary) = match self {
            Plain::Int(value) if storage.is_integer() && !(storage.range().0..=storage.range().1).contains(&value) => {
                fail!(Value, "{value} is out of range for {dtype}")
            }
            Plain::Bool(value) => (Scalar::int(storage, value.into()), 0.0),
            Plain::Int(value) => (Scalar::int(storage, value), 0.0),
            Plain::Float(value) => (Scalar::float(storage, value), 0.0),
            Plain::Complex(real, imaginary) => (Scalar::float(storage, real), imaginary),
        };
        let imaginary = dtype.is_complex().then(|| Node::scalar(domain, Scalar::float(storage, imaginary)));
        Ok(Layout::typed_leaf(dtype, Node::scalar(domain, real), imaginary))
    }
}

fn scalar(layout: Result<Layout>) -> Array {
    layout.map_or_else(Array::failed, |layout| Array::of(Shaped::scalar(layout)))
}

impl Operand {
    /// A plain complex number.
    pub fn complex(real: f64, imaginary: f64) -> Operand {
        Plain::Complex(real, imaginary).into()
    }

    /// Gives a plain number a dtype, like `np.float32(1.5)`. A time is its count of ticks. An array is unchanged.
    pub fn typed(self, dtype: DType) -> Operand {
        self.plain.map_or(self, |plain| scalar(plain.on(&Domain::unit(), dtype)).into())
    }

    fn text(bytes: &[u8], utf8: bool) -> Operand {
        let (unit, content) = (Domain::unit(), Layout::from_host(DType::UInt8, bytes.to_vec().into()));
        let count = Node::scalar(&unit, Scalar::int(Storage::I32, bytes.len() as i128));
        scalar(Layout::spanned_list(&Node::constant(&unit, 0i64), &count, None, content).into_text(utf8)).into()
    }
}

impl From<Plain> for Operand {
    fn from(plain: Plain) -> Operand {
        Operand { array: scalar(plain.on(&Domain::unit(), plain.dtype())), plain: Some(plain) }
    }
}

macro_rules! conversions {
    ($($from:ty: $value:ident => $operand:expr;)*) => {
        $(impl From<$from> for Operand {
            fn from($value: $from) -> Operand {
                $operand
            }
        })*
    };
}

conversions! {
    Array: array => Operand { array, plain: None };
    &Array: array => array.clone().into();
    &Operand: operand => operand.clone();
    bool: value => Plain::Bool(value).into();
    i8: value => Plain::Int(value.into()).into();
    i16: value => Plain::Int(value.into()).into();
    i32: value => Plain::Int(value.into()).into();
    i64: value => Plain::Int(value.into()).into();
    u8: value => Plain::Int(value.into()).into();
    u16: value => Plain::Int(value.into()).into();
    u32: value => Plain::Int(value.into()).into();
    u64: value => Plain::Int(value.into()).into();
    usize: value => Plain::Int(value as i128).into();
    f32: value => Plain::Float(value.into()).into();
    f64: value => Plain::Float(value).into();
    &str: text => Operand::text(text.as_bytes(), true);
    String: text => text.as_str().into();
    &String: text => text.as_str().into();
    &[u8]: bytes => Operand::text(bytes, false);
}

/// A plain number becomes a scalar of dtype bool, int64, float64 or complex128.
impl From<Operand> for Array {
    fn from(operand: Operand) -> Array {
        operand.array
    }
}
