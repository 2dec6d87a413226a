//! The typed columns that a program fills, and the conversions into them.

use super::Fault;
use crate::types::DType;

/// A number that is read or popped, as the widest of its kind.
pub(super) trait Number: Copy {
    fn convert<T: Item>(self) -> T;
}

/// An element of an output. An integer wraps into a narrower one, and a float is truncated first.
pub(super) trait Item: Copy {
    fn from_i64(number: i64) -> Self;
    fn from_u64(number: u64) -> Self;
    fn from_f64(number: f64) -> Self;
    fn plus(self, other: Self) -> Self;
}

/// Where a read goes: an output or the stack.
pub(super) trait Sink {
    fn put(&mut self, number: impl Number) -> Result<(), Fault>;

    fn put_all<N: Number>(&mut self, mut numbers: impl ExactSizeIterator<Item = N>) -> Result<(), Fault> {
        numbers.try_for_each(|number| self.put(number))
    }
}

macro_rules! numbers {
    ($($type:ty: $from:ident),*) => {$(
        impl Number for $type {
            fn convert<T: Item>(self) -> T {
                T::$from(self)
            }
        }
    )*};
}

numbers!(i64: from_i64, u64: from_u64, f64: from_f64);

macro_rules! items {
    ($($type:ty),*: $from_float:expr, $plus:expr) => {$(
        impl Item for $type {
            fn from_i64(number: i64) -> Self {
                number as Self
            }

            fn from_u64(number: u64) -> Self {
                number as Self
            }

            fn from_f64(number: f64) -> Self {
                $from_float(number) as Self
            }

            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    )*};
}

items!(i8, i16, i32, i64, u8, u16, u32, u64: truncate, Self::wrapping_add);
items!(f32, f64: std::convert::identity, std::ops::Add::add);

fn truncate(number: f64) -> i64 {
    if number < i64::MAX as f64 { number as i64 } else { number as u64 as i64 }
}

impl Item for bool {
    fn from_i64(number: i64) -> bool {
        number != 0
    }

    fn from_u64(number: u64) -> bool {
        number != 0
    }

    fn from_f64(number: f64) -> bool {
        number != 0.0
    }

    fn plus(self, other: bool) -> bool {
        self || other
    }
}

macro_rules! outputs {
    ($($variant:ident($type:ty) $name:literal,)*) => {
        /// A column that a program has written.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Output {
            $(#[doc = concat!("Declared as `", $name, "`.")] $variant(Vec<$type>),)*
        }

        impl Output {
            pub(super) fn named(name: &str) -> Option<Output> {
                match name {
                    $($name => Some(Output::$variant(Vec::new())),)*
                    _ => None,
                }
            }

            /// The type in its declaration. It prints as its name in a Form.
            pub fn dtype(&self) -> DType {
                match self {
                    $(Output::$variant(_) => DType::$variant,)*
                }
            }
        }

        macro_rules! with_items {
            ($output:expr, $items:ident => $body:expr) => {
                match $output {
                    $(Output::$variant($items) => $body,)*
                }
            };
        }
    };
}

outputs! {
    Bool(bool) "bool",
    Int8(i8) "int8",
    Int16(i16) "int16",
    Int32(i32) "int32",
    Int64(i64) "int64",
    UInt8(u8) "uint8",
    UInt16(u16) "uint16",
    UInt32(u32) "uint32",
    UInt64(u64) "uint64",
    Float32(f32) "float32",
    Float64(f64) "float64",
}

impl Output {
    /// The number of items.
    pub fn len(&self) -> usize {
        with_items!(self, items => items.len())
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items' bytes, in the host's order.
    pub fn as_bytes(&self) -> &[u8] {
        with_items!(self, items => bytemuck::cast_slice(items))
    }

    #[inline(always)]
    pub(super) fn put_sum(&mut self, number: i64) {
        with_items!(self, items => items.push(items.last().copied().unwrap_or_default().plus(number.convert())));
    }

    pub(super) fn repeat_last(&mut self, count: usize) -> Result<(), Fault> {
        with_items!(self, items => {
            let last = *items.last().ok_or(Fault::RewindBeyond)?;
            items.try_reserve(count).map_err(|_| Fault::OutOfMemory)?;
            items.resize(items.len() + count, last);
        });
        Ok(())
    }

    pub(super) fn truncate(&mut self, len: usize) {
        with_items!(self, items => items.truncate(len));
    }
}

/// Lets [`Buffers`](crate::Buffers) take an output without copying it.
impl AsRef<[u8]> for Output {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl Sink for Output {
    #[inline(always)]
    fn put(&mut self, number: impl Number) -> Result<(), Fault> {
        with_items!(self, items => items.push(number.convert()));
        Ok(())
    }

    #[inline]
    fn put_all<N: Number>(&mut self, numbers: impl ExactSizeIterator<Item = N>) -> Result<(), Fault> {
        fn extend<T: Item, N: Number>(items: &mut Vec<T>, numbers: impl Iterator<Item = N>) {
            items.extend(numbers.map(N::convert::<T>));
        }
        with_items!(self, items => extend(items, numbers));
        Ok(())
    }
}
