//! Macros that turn a dtype, known at run time, into the Rust type that a loop is compiled for.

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
