//! The scalar operations as WGSL expressions, and gawky's own math library behind them.
//!
//! A driver's built-in functions are loose, lack float64, and may assume that no value is NaN or infinite. So only
//! `+ - * /`, `sqrt` and conversions come from the driver, and `round` where any nearby whole number serves to reduce
//! an argument. Where it flushes subnormal numbers to zero, the library may too.

mod definitions;
mod software;

use gawky_kernels::DType::{self, *};
use gawky_kernels::{Binary, Extreme, Failure, Fold, Result, Scalar, Unary};

use self::definitions::{Selection, suffix};
use crate::Capabilities;

/// Writes the expressions of one kernel, and remembers the helper functions that they call.
///
/// The kernel declares `fn opaque_zero() -> u32`, which returns an immediate that is always 0. Passing a float's bits
/// through it stops a compiler from reordering, fusing or folding arithmetic.
pub(crate) struct Library {
    float64: bool,
    used: Selection,
}

impl Library {
    pub fn new(capabilities: &Capabilities) -> Library {
        let Capabilities { float64, ieee_floats, .. } = *capabilities;
        Library { float64, used: Selection::new(float64, ieee_floats) }
    }

    /// The directives and helper functions that the expressions so far need. It goes first in the shader.
    pub fn source(&self) -> String {
        let directives = if self.float64 { "enable wgpu_f64;\n" } else { "" };
        directives.to_owned() + &self.used.text()
    }

    /// The type of a value in an expression. A narrow dtype is held as its carrier.
    ///
    /// 64-bit integers are their low and high words, so that no device lacks them. So is float64 on a device without
    /// it, where it is computed in software.
    pub fn register_type(&self, dtype: DType) -> &'static str {
        definitions::register_type(if dtype == F64 && !self.float64 { U64 } else { dtype })
    }

    /// The element type of a storage array. Values of under four bytes are packed into words, lowest first.
    pub fn storage_type(&self, dtype: DType) -> &'static str {
        if dtype.size() < 4 { "u32" } else { self.register_type(dtype) }
    }

    /// A constant. It is a run-time expression, since WGSL refuses constant ones that overflow or are not finite.
    pub fn literal(&mut self, value: Scalar) -> Result<String> {
        // A compiler that sees a zero, an infinity or a NaN folds `x * 0.0` and the like as if `x` were finite.
        let hidden = value.dtype().is_float() && !value.as_float().is_normal();
        let word = |word: u32| match hidden {
            true => format!("({word}u + opaque_zero())"),
            false => format!("bitcast<u32>({word}u)"),
        };
        self.value_of(value.dtype(), &word(value.bits() as u32), &word((value.bits() >> 32) as u32))
    }

    /// The value whose [bits](Scalar::bits) are in two u32 expressions. Only 64-bit dtypes read `high`.
    pub fn value_of(&mut self, dtype: DType, low: &str, high: &str) -> Result<String> {
        Ok(match dtype {
            U32 => format!("({low})"),
            I32 | F32 => format!("bitcast<{}>({low})", self.register_type(dtype)),
            F64 if self.float64 => self.call("from_words", dtype, &[low, high])?,
            I64 | U64 | F64 => format!("vec2<u32>({low}, {high})"),
            _ => self.call("from_bits", dtype, &[low])?,
        })
    }

    /// The element of a storage array at a u32 index.
    pub fn load(&mut self, dtype: DType, array: &str, index: &str) -> Result<String> {
        if dtype.size() >= 4 {
            return Ok(format!("{array}[{index}]"));
        }
        let (word_shift, bits) = (2 - dtype.size().ilog2(), 8 * dtype.size());
        let shifted = format!("{array}[({index}) >> {word_shift}u] >> ((({index}) * {bits}u) & 31u)");
        self.call("from_bits", dtype, &[&shifted])
    }

    /// The bits of a value of at most four bytes, as a u32 whose other bits are 0.
    pub fn bits_of(&mut self, dtype: DType, x: &str) -> Result<String> {
        match dtype {
            Bool | U8 | U16 | U32 => Ok(format!("u32({x})")),
            I8 | I16 => Ok(format!("(bitcast<u32>({x}) & {}u)", (1u32 << (8 * dtype.size())) - 1)),
            I32 | F32 => Ok(format!("bitcast<u32>({x})")),
            _ => self.call("to_bits", dtype, &[x]),
        }
    }

    /// The low and high words of a 64-bit value, as a `vec2<u32>`.
    pub fn words_of(&mut self, dtype: DType, x: &str) -> Result<String> {
        if dtype == F64 && self.float64 { self.call("to_words", F64, &[x]) } else { Ok(operand(x)) }
    }

    pub fn unary(&mut self, op: Unary, dtype: DType, x: &str) -> Result<String> {
        match op {
            Unary::Not if dtype == Bool => Ok(format!("(!({x}))")),
            Unary::Not => Ok(format!("(~({x}))")),
            Unary::Ordinal if dtype == F64 => {
                let words = self.words_of(F64, x)?;
                self.call("float_ordinal", U64, &[&words])
            }
            Unary::FromOrdinal if dtype == U32 => self.call("from_ordinal", F32, &[x]),
            Unary::FromOrdinal => {
                let words = self.call("float_from_ordinal", U64, &[x])?;
                self.value_of(F64, &format!("{words}.x"), &format!("{words}.y"))
            }
            _ => self.call(&snake_case(op), dtype, &[x]),
        }
    }

    pub fn binary(&mut self, op: Binary, dtype: DType, x: &str, y: &str) -> Result<String> {
        let is_native = matches!(dtype, Bool | I32 | U32);
        let operator = match op {
            Binary::Xor if dtype == Bool => "!=",
            Binary::And => "&",
            Binary::Or => "|",
            Binary::Xor => "^",
            Binary::Add if is_native => "+",
            Binary::Sub if is_native => "-",
            Binary::Mul if is_native => "*",
            Binary::Eq if is_native => "==",
            Binary::Lt if is_native => "<",
            Binary::Le if is_native => "<=",
            Binary::Div => return self.call("corrected_div", dtype, &[x, y]),
            Binary::Ne => return Ok(format!("(!{})", self.binary(Binary::Eq, dtype, x, y)?)),
            _ => return self.call(&snake_case(op), dtype, &[x, y]),
        };
        Ok(format!("({} {operator} {})", operand(x), operand(y)))
    }

    /// A cast as [`Scalar::cast`] defines it, between dtypes that [`DType::casts_to`] allows.
    pub fn cast(&mut self, from: DType, to: DType, x: &str) -> Result<String> {
        let target = self.register_type(to);
        match (from, to) {
            _ if from == to || from.carrier() == to => Ok(operand(x)),
            (F32, F16) => {
                let bits = self.bits_of(F16, x)?;
                self.call("from_bits", to, &[&bits])
            }
            (I32 | U32, I8 | I16 | U8 | U16) => self.call("from_bits", to, &[&format!("bitcast<u32>({x})")]),
            (I32 | U32, I32 | U32) => Ok(format!("bitcast<{target}>({x})")),
            (I64 | U64, I32 | U32) => Ok(format!("bitcast<{target}>(({x}).x)")),
            (I64 | U64, I64 | U64) => Ok(operand(x)),
            (Bool | U32, I64 | U64) => Ok(format!("vec2<u32>(u32({x}), 0u)")),
            (Bool, F64) if !self.float64 => self.call("u32_to", F64, &[&format!("u32({x})")]),
            (I32 | U32 | F32, F64) if !self.float64 => self.call(&format!("{}_to", suffix(from)), F64, &[x]),
            (F64, F32) if !self.float64 => self.call("f32_from", F64, &[x]),
            // A compiler would cancel the rounding against a cast back, or turn a product with a boolean into a
            // choice, in which false times NaN is 0.
            (Bool | I32 | F64, F32) | (Bool | I32 | U32, F64) => self.call("opaque", to, &[&format!("{target}({x})")]),
            (Bool, _) | (I32 | U32, Bool) | (F32, F64) => Ok(format!("{target}({x})")),
            (_, Bool) => self.call("is_nonzero", from, &[x]),
            (F32 | F64, _) => self.call(&format!("{}_from", suffix(to)), from, &[x]),
            _ => self.call(&format!("{}_to", suffix(from)), to, &[x]),
        }
    }

    /// One step of [`Fold::apply`].
    pub fn fold(&mut self, fold: Fold, dtype: DType, total: &str, item: &str) -> Result<String> {
        let op = match fold {
            Fold::Sum => Binary::Add,
            Fold::Product => Binary::Mul,
            Fold::Min if dtype == Bool => Binary::And,
            Fold::Max if dtype == Bool => Binary::Or,
            _ if dtype.is_float() => return self.call(&format!("fold_{}", snake_case(fold)), dtype, &[total, item]),
            Fold::Min => Binary::Minimum,
            Fold::Max => Binary::Maximum,
        };
        self.binary(op, dtype, total, item)
    }

    /// Of any dtype.
    pub fn is_nan(&mut self, dtype: DType, x: &str) -> Result<String> {
        if dtype.is_float() { self.unary(Unary::IsNan, dtype.carrier(), x) } else { Ok("false".into()) }
    }

    /// [`Extreme::prefers`].
    pub fn prefers(&mut self, extreme: Extreme, dtype: DType, item: &str, other: &str) -> Result<String> {
        let (less, greater) = if extreme == Extreme::Min { (item, other) } else { (other, item) };
        match dtype {
            Bool => Ok(format!("(!({less}) & ({greater}))")),
            _ => self.binary(Binary::Lt, dtype.carrier(), less, greater),
        }
    }

    /// A key whose unsigned order is that of `argsort`: a u32, or the low and high words for a 64-bit dtype.
    pub fn sort_key(&mut self, first: Extreme, dtype: DType, x: &str) -> Result<String> {
        let flip = if first == Extreme::Min { "0u" } else { "0xffffffffu" };
        match dtype.carrier() {
            Bool | U32 => Ok(format!("(u32({x}) ^ {flip})")),
            F64 if self.float64 => {
                let words = self.call("to_words", F64, &[x])?;
                self.call("float_sort_key", U64, &[&words, flip])
            }
            F64 => self.call("float_sort_key", U64, &[x, flip]),
            carrier => self.call("sort_key", carrier, &[x, flip]),
        }
    }

    /// [`primitives::unrank`](gawky_kernels::primitives::unrank), of i32 expressions.
    pub fn unrank(&mut self, items: &str, rank: &str, n: u32, slot: u32) -> Result<String> {
        match n {
            1 => Ok(operand(rank)),
            2 => Ok(format!("{}[{slot}]", self.call("unrank_pair", I32, &[items, rank])?)),
            3 => Ok(format!("{}[{slot}]", self.call("unrank_triple", I32, &[items, rank])?)),
            _ => self.call("unrank", I32, &[items, rank, &n.to_string(), &slot.to_string()]),
        }
    }

    fn call(&mut self, function: &str, dtype: DType, arguments: &[&str]) -> Result<String> {
        let name = format!("{function}_{}", suffix(dtype));
        match self.used.add(&name) {
            true => Ok(format!("{name}({})", arguments.join(", "))),
            false => Err(Failure::Invalid(format!("{dtype} has no `{function}`"))),
        }
    }
}

/// The definitions that a fixed kernel names, with float64 in software.
pub(crate) fn software_definitions(kernel: &str) -> String {
    let mut used = Selection::new(false, false);
    used.add_used_by(kernel);
    used.text()
}

/// An expression that keeps its meaning beside any operator.
fn operand(expression: &str) -> String {
    match expression.chars().all(definitions::is_in_name) {
        true => expression.to_owned(),
        false => format!("({expression})"),
    }
}

/// A helper is named for its operation: `FloorDiv` is `floor_div`.
fn snake_case(operation: impl std::fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{operation:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
