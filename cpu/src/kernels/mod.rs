//! The loops over data. They take slices and know nothing of programs, pieces or stages.
//!
//! Lists are given by `starts`: positions inside a piece that never decrease, one more than there are lists.

/// Evaluates an expression with `$T` naming the Rust type of a dtype that has arithmetic.
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body; I32: i32, I64: i64, U32: u32, U64: u64, F32: f32; f64)
    };
}

/// For operations in which the sign of an integer plays no part.
macro_rules! with_wrapping {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body; I32 | U32: u32, I64 | U64: u64, F32: f32; f64)
    };
}

macro_rules! with_float {
    ($dtype:expr, $T:ident => $body:expr) => { with_type!($dtype, $T => $body; F32: f32; f64) };
}

/// Evaluates an expression with `$T` naming the unsigned integer as wide as a dtype.
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body; Bool | I8 | U8: u8, I16 | U16 | F16: u16, I32 | U32 | F32: u32; u64)
    };
}

/// Evaluates an expression with `$T` naming the type listed for a dtype, or else the last type.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr; $($($case:ident)|+: $native:ty),*; $otherwise:ty) => {
        match $dtype {
            $($(gawky_kernels::DType::$case)|+ => {
                type $T = $native;
                $body
            })*
            _ => {
                type $T = $otherwise;
                $body
            }
        }
    };
}

/// Calls a function of the `x86` module, or on other processors gives the answer that says it has done nothing.
macro_rules! on_x86 {
    ($function:ident $(::<$($generic:tt),*>)? ($($argument:expr),*)) => {
        cfg_select! {
            target_arch = "x86_64" => $crate::kernels::x86::$function$(::<$($generic),*>)?($($argument),*),
            _ => {{
                $(let _ = &$argument;)*
                Default::default()
            }}
        }
    };
}

pub mod arg_reduce;
pub mod argsort;
pub mod bin;
pub mod cast;
mod cell;
pub mod combinations;
pub mod compact;
pub mod compensated;
mod concatenate;
mod counts;
mod divide;
mod element;
pub mod expand;
pub mod fused;
pub mod gather;
pub mod lanes;
mod lists;
pub mod map;
mod math;
mod pairs;
mod ranks;
pub mod reduce;
pub mod scan;
pub mod scatter;
mod short;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use concatenate::concatenate;
pub use lists::{Span, Spans};

/// Removes the first `len` elements from a slice, and returns them.
fn split_front<'a, T>(slice: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let (front, rest) = std::mem::take(slice).split_at_mut(len);
    *slice = rest;
    front
}
