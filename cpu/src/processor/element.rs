//! The Rust types that kernels compute with, and the folds over them.

use std::ops::{Add, BitAnd, BitOr, Mul, Not, Sub};

use bytemuck::cast;
use gawky_kernels::{Fold, Native};

/// A number. `u8` serves for booleans where they are only moved or counted.
pub trait Element: Native + PartialOrd {
    /// What long sums and products accumulate in.
    type Wide: Element;
    /// The unsigned integer of its size.
    type Bits: Word;
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;

    /// Integers wrap.
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

macro_rules! elements {
    ($($T:ident: $Wide:ty, $Bits:ty, $lowest:expr, $highest:expr, $plus:path, $minus:path, $times:path;)*) => {$(
        impl Element for $T {
            type Wide = $Wide;
            type Bits = $Bits;
            const ZERO: $T = 0 as $T;
            const ONE: $T = 1 as $T;
            const LOWEST: $T = $lowest;
            const HIGHEST: $T = $highest;

            #[inline(always)]
            fn plus(self, other: $T) -> $T {
                $plus(self, other)
            }

            #[inline(always)]
            fn minus(self, other: $T) -> $T {
                $minus(self, other)
            }

            #[inline(always)]
            fn times(self, other: $T) -> $T {
                $times(self, other)
            }

            #[inline(always)]
            fn widen(self) -> $Wide {
                self.into()
            }

            #[inline(always)]
            fn narrow(wide: $Wide) -> $T {
                wide as $T
            }
        }
    )*};
    (integers $($T:ident as $Bits:ty),*) => {
        elements!($($T: $T, $Bits, $T::MIN, $T::MAX, $T::wrapping_add, $T::wrapping_sub, $T::wrapping_mul;)*);
    };
    (floats $($T:ident as $Bits:ty),*) => {
        elements!($($T: f64, $Bits, $T::NEG_INFINITY, $T::INFINITY, Add::add, Sub::sub, Mul::mul;)*);
    };
}

elements!(integers u8 as u8, u16 as u16, u32 as u32, u64 as u64, i8 as u8, i16 as u16, i32 as u32, i64 as u64);
elements!(floats f32 as u32, f64 as u64);

/// An unsigned integer, as a mask of all its bits or none.
pub trait Word:
    Element<Bits = Self> + Ord + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> + Into<u64>
{
    type Signed: Element;
    /// The highest bit.
    const SIGN: Self;
    /// 32 full masks and 32 empty ones.
    const STEP: &'static [Self; 64];

    /// Wraps.
    fn from_usize(value: usize) -> Self;
}

macro_rules! words {
    ($($T:ident as $Signed:ty),*) => {$(
        impl Word for $T {
            type Signed = $Signed;
            const SIGN: $T = 1 << ($T::BITS - 1);
            const STEP: &'static [$T; 64] = [[$T::MAX; 32], [0; 32]].as_flattened().first_chunk().unwrap();

            #[inline(always)]
            fn from_usize(value: usize) -> $T {
                value as $T
            }
        }
    )*};
}

words!(u8 as i8, u16 as i16, u32 as i32, u64 as i64);

#[inline(always)]
pub fn mask_of<W: Word>(holds: bool) -> W {
    W::ZERO.minus(W::from_usize(holds.into()))
}

/// Chooses by a mask. Unlike an `if`, it never becomes a branch.
#[inline(always)]
pub fn blend<T: Element>(mask: T::Bits, then: T, otherwise: T) -> T {
    cast(cast::<T, T::Bits>(then) & mask | cast::<T, T::Bits>(otherwise) & !mask)
}

/// A [`Fold`] as a type, so that loops are compiled for it.
pub trait Folder {
    const FOLD: Fold;

    fn identity<T: Element>() -> T;
    fn apply<T: Element>(total: T, item: T) -> T;
}

/// An [`Extreme`](gawky_kernels::Extreme) as a type.
pub trait ExtremeFolder: Folder {
    fn prefers<T: Element>(item: T, other: T) -> bool;
}

macro_rules! folders {
    ($($name:ident: $identity:ident, |$total:ident, $item:ident| $apply:expr $(, $prefers:tt)?;)*) => {$(
        pub struct $name;

        impl Folder for $name {
            const FOLD: Fold = Fold::$name;

            #[inline(always)]
            fn identity<T: Element>() -> T {
                T::$identity
            }

            #[inline(always)]
            fn apply<T: Element>($total: T, $item: T) -> T {
                $apply
            }
        }

        $(impl ExtremeFolder for $name {
            #[inline(always)]
            fn prefers<T: Element>(item: T, other: T) -> bool {
                item $prefers other
            }
        })?
    )*};
}

folders! {
    Sum: ZERO, |total, item| total.plus(item);
    Product: ONE, |total, item| total.times(item);
    Min: HIGHEST, |total, item| if item < total { item } else { total }, <;
    Max: LOWEST, |total, item| if item > total { item } else { total }, >;
}

/// Evaluates an expression with `$F` naming a fold's [`Folder`] and `$T` a type with the dtype's bits that folds alike.
macro_rules! with_folder {
    ($fold:expr, $dtype:expr, $F:ident, $T:ident => $body:expr) => {
        match $fold {
            gawky_kernels::Fold::Sum => with_folder!(@wrapping Sum, $dtype, $F, $T => $body),
            gawky_kernels::Fold::Product => with_folder!(@wrapping Product, $dtype, $F, $T => $body),
            gawky_kernels::Fold::Min => with_folder!(@ordered Min, $dtype, $F, $T => $body),
            gawky_kernels::Fold::Max => with_folder!(@ordered Max, $dtype, $F, $T => $body),
        }
    };
    (@wrapping $folder:ident, $dtype:expr, $F:ident, $T:ident => $body:expr) => {{
        type $F = $crate::processor::element::$folder;
        with_wrapping!($dtype, $T => $body)
    }};
    (@ordered $folder:ident, $dtype:expr, $F:ident, $T:ident => $body:expr) => {{
        type $F = $crate::processor::element::$folder;
        with_number!($dtype, $T => $body)
    }};
}
pub(crate) use with_folder;

/// Evaluates an expression with `$S` naming an extreme's [`ExtremeFolder`], and `$T` the type of a number.
macro_rules! with_extreme {
    ($extreme:expr, $dtype:expr, $S:ident, $T:ident => $body:expr) => {
        match $extreme {
            gawky_kernels::Extreme::Min => $crate::processor::element::with_folder!(@ordered Min, $dtype, $S, $T => $body),
            gawky_kernels::Extreme::Max => $crate::processor::element::with_folder!(@ordered Max, $dtype, $S, $T => $body),
        }
    };
}
pub(crate) use with_extreme;
