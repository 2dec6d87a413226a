//! Flat arrays and scalars, to and from Rust's numbers.

use std::sync::Arc;

use super::{Array, Shaped};
use crate::error::{Call, Result, error, fail};
use crate::layout::{Encoded, Item, Layout, Packing};
use crate::plan::{HostBuffer, Source};
use crate::types::{Class, DType, Parameters, TypeKind};

/// A Rust number that an array can hold: `bool`, the integers up to 64 bits, `f32` and `f64`. It is sealed.
pub trait Element: sealed::Sealed + Copy {
    /// Its dtype.
    const DTYPE: DType;
}

#[allow(missing_debug_implementations)]
mod sealed {
    pub struct Flat(pub(crate) crate::plan::HostBuffer);

    pub trait Sealed: Sized {
        fn store(elements: Vec<Self>) -> Flat;
        fn load(flat: &Flat) -> Vec<Self>;
    }
}

use sealed::Flat;

macro_rules! elements {
    ($($native:ty => $dtype:ident, $load:expr;)*) => {$(
        impl Element for $native {
            const DTYPE: DType = DType::$dtype;
        }

        impl sealed::Sealed for $native {
            fn store(elements: Vec<Self>) -> Flat {
                Flat(elements.into())
            }

            fn load(flat: &Flat) -> Vec<Self> {
                $load(flat.0.as_slice())
            }
        }
    )*};
}

elements! {
    bool => Bool, |bytes: &[u8]| bytes.iter().map(|&byte| byte != 0).collect();
    i8 => Int8, Vec::from;
    i16 => Int16, Vec::from;
    i32 => Int32, Vec::from;
    i64 => Int64, Vec::from;
    u8 => UInt8, Vec::from;
    u16 => UInt16, Vec::from;
    u32 => UInt32, Vec::from;
    u64 => UInt64, Vec::from;
    f32 => Float32, Vec::from;
    f64 => Float64, Vec::from;
}

pub(crate) fn stored<T: Element>(elements: Vec<T>) -> HostBuffer {
    T::store(elements).0
}

/// A flat array that takes over the vector's memory.
impl<T: Element> From<Vec<T>> for Array {
    fn from(elements: Vec<T>) -> Array {
        Array::of(Layout::from_host(T::DTYPE, stored(elements)))
    }
}

impl Layout {
    /// A flat array of stored numbers that are not complex.
    pub(crate) fn from_host(dtype: DType, data: HostBuffer) -> Layout {
        Layout::decode(&Arc::new(Encoded {
            class: Class::Numpy { dtype, inner_shape: vec![] },
            parameters: Parameters::default(),
            length: Source::length(data.len()),
            buffers: vec![data.into()],
            contents: vec![],
        }))
    }
}

impl Array {
    /// Evaluates a flat array of exactly this dtype. It may have an option type, if nothing is missing.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from(vec![1.5f32, 2.5]).to_vec::<f32>()?, [1.5, 2.5]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.numbers(Call::here("to_vec"), |value| value.array().cloned())
    }

    /// Evaluates a scalar of exactly this dtype, such as a total. A missing one is an error.
    #[track_caller]
    pub fn item<T: Element>(&self) -> Result<T> {
        let scalar = |value: &Shaped| {
            if value.scalar { Ok(value.layout.clone()) } else { fail!(Type, "needs a scalar, not an array") }
        };
        Ok(self.numbers(Call::here("item"), scalar)?[0])
    }

    fn numbers<T: Element>(&self, call: Call, shaped: impl Fn(&Shaped) -> Result<Layout>) -> Result<Vec<T>> {
        let read = || {
            let item = shaped(&self.shaped()?)?.item_type();
            let number = if let TypeKind::Option(number) = &item.kind { number } else { &item };
            if number.kind != TypeKind::Leaf(T::DTYPE) && number.kind != TypeKind::Unknown {
                let mismatch = error!(Type, "the items are {item}, not {}", T::DTYPE);
                return Err(mismatch.note("help", "`values_astype` changes the dtype, and `flatten` removes lists"));
            }
            let host = self.to_host(Packing::Packed)?;
            if let Class::Numpy { .. } = host.class {
                return Ok(T::load(&Flat(host.buffers[0].clone())));
            }
            let number = |(at, item)| match item {
                Item::Number(number) => Ok(number),
                _ => Err(error!(Value, "item {at} is missing")
                    .note("help", "use `fill_none` or `drop_none` first, or `to_rows::<Option<_>>`")),
            };
            let numbers = host.items().enumerate().map(number).collect::<Result<Vec<_>>>()?;
            Ok(T::load(&Flat(HostBuffer::from_scalars(T::DTYPE.storage(), numbers))))
        };
        read().map_err(|error| error.during(call))
    }
}
