//! The element types of buffers.

use half::f16;

/// The type of a buffer's elements.
///
/// Arithmetic exists only for the [compute types](DType::COMPUTE). The narrow types are stored, moved and
/// cast to and from their [carrier](DType::carrier), which keeps every back end's tables small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DType {
    /// One byte, always 0 or 1.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

use DType::*;

impl DType {
    pub const ALL: &[DType] = &[Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64];
    pub const COMPUTE: &[DType] = &[Bool, I32, I64, U32, U64, F32, F64];
    pub const NUMBERS: &[DType] = &[I32, I64, U32, U64, F32, F64];
    pub const INTEGERS: &[DType] = &[I32, I64, U32, U64];
    pub const BITS: &[DType] = &[Bool, I32, I64, U32, U64];
    pub const FLOATS: &[DType] = &[F32, F64];

    /// Bytes per element.
    pub const fn size(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// The compute type that holds every value of this type.
    pub const fn carrier(self) -> DType {
        match self {
            I8 | I16 => I32,
            U8 | U16 => U32,
            F16 => F32,
            other => other,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub const fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub const fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether one cast leads to `to`: between two compute types, or between a narrow type and its carrier.
    pub fn casts_to(self, to: DType) -> bool {
        let computes = |dtype: DType| dtype.carrier() == dtype;
        self != to && (computes(self) && computes(to) || self.carrier() == to || to.carrier() == self)
    }

    /// The least and greatest value of an integer or boolean type.
    pub const fn range(self) -> (i128, i128) {
        let bits = 8 * self.size() as u32;
        match self {
            Bool => (0, 1),
            I8 | I16 | I32 | I64 => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            _ => (0, (1 << bits) - 1),
        }
    }

    /// NumPy's name.
    pub const fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            I8 => "int8",
            I16 => "int16",
            I32 => "int32",
            I64 => "int64",
            U8 => "uint8",
            U16 => "uint16",
            U32 => "uint32",
            U64 => "uint64",
            F16 => "float16",
            F32 => "float32",
            F64 => "float64",
        }
    }
}

impl std::fmt::Display for DType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// A Rust type with the bytes of one [`DType`]. Booleans are read and written as `u8`.
pub trait Native: bytemuck::Pod + Send + Sync {
    const DTYPE: DType;
}

macro_rules! natives {
    ($($native:ty => $dtype:ident),*) => {
        $(impl Native for $native {
            const DTYPE: DType = $dtype;
        })*
    };
}

natives!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64);
natives!(f16 => F16, f32 => F32, f64 => F64);
