//! NumPy's element-wise functions, broadcast through any structure.

mod complex;
mod methods;
mod names;
mod operators;
mod real;
mod signature;
pub(super) mod special;
mod time;

pub(super) use complex::Complex;
use names::Ufunc;
pub use special::NanToNum;

use super::compare::same_values;
use crate::array::{Array, Operand, Plain};
use crate::error::{Call, Result, error, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Leaf, Level, Missing};
use crate::plan::{Binary, Node, Unary};
use crate::types::{DType, Family, Parameters};

/// Applies the NumPy ufunc of this name, such as `"arctan2"`, to arrays and plain numbers.
///
/// Each is also a method or an operator of [`Array`]. This form takes a name that is known only at run time, and a
/// plain number in any place.
///
/// ```
/// use gawky::{Array, Operand, ufunc};
///
/// let exponents = Array::from_json("[[1, 2], [], [3]]")?;
/// assert_eq!(ufunc("power", [Operand::from(2), exponents.into()]).to_json()?, "[[2,4],[],[8]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn ufunc(name: &str, operands: impl IntoIterator<Item = impl Into<Operand>>) -> Array {
    match Ufunc::named(name) {
        Some(ufunc) => ufunc.call(&operands.into_iter().map(Into::into).collect::<Vec<_>>()),
        None => Array::failed(error!(Value, "there is no ufunc {name:?}").during(Call::here("ufunc"))),
    }
}

/// The results of [`Array::floor_divide`] and of `%`, like `np.divmod`.
///
/// ```
/// let [hours, minutes] = gawky::divmod(gawky::Array::from(vec![135, -1]), 60);
/// assert_eq!((hours.to_vec::<i32>()?, minutes.to_vec::<i32>()?), (vec![2, -1], vec![15, 59]));
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn divmod(dividend: impl Into<Operand>, divisor: impl Into<Operand>) -> [Array; 2] {
    let operands = [dividend.into(), divisor.into()];
    let remainder = Ufunc::Remainder.call_as("divmod", &operands);
    // Some times have a quotient but no remainder.
    let quotient = remainder.check().map(|()| Ufunc::FloorDivide.call_as("divmod", &operands));
    [quotient.unwrap_or_else(Array::failed), remainder]
}

impl Ufunc {
    #[track_caller]
    fn call(self, operands: &[Operand]) -> Array {
        self.call_as(self.name(), operands)
    }

    #[track_caller]
    fn call_as(self, operation: &'static str, operands: &[Operand]) -> Array {
        let arrays: Vec<&Array> = operands.iter().map(|operand| &operand.array).collect();
        Array::record_all(operation, &arrays, |cx, values| {
            if values.len() != self.arity() {
                fail!(Value, "takes {} operands, not {}", self.arity(), values.len());
            }
            let makes_checks =
                self == Ufunc::Power && !matches!(operands[1].plain, Some(Plain::Int(0..) | Plain::Float(_)));
            let missing = if makes_checks { Missing::Skipped } else { Missing::Masked };
            Broadcaster { missing, ..Broadcaster::new(cx) }.one(values, |level| self.on_level(cx, level, operands))
        })
    }

    fn on_level(self, cx: &Context, level: &Level, operands: &[Operand]) -> Result<Option<Layout>> {
        // Categories compare as wholes, and among them a missing item is one more category.
        if let ([a, b], Ufunc::Equal | Ufunc::NotEqual) = (&level.inputs[..], self)
            && (a.is_text() && b.is_text() || a.has_categories() && b.has_categories())
        {
            let equal = same_values(a, b);
            return Ok(Some(Layout::leaf(if self == Ufunc::Equal { equal } else { equal.not() })));
        }
        if let Some(record) = level.inputs.iter().find(|input| matches!(input.kind(), Kind::Record(_))) {
            let refusal = error!(Type, "is not defined for records such as {}", record.item_type());
            return Err(refusal.note(
                "help",
                "apply it to a `field`; four-vectors need `P4::of`, or in Python a name such as Momentum4D",
            ));
        }
        if let Some(leaves) = level.inputs.iter().map(Layout::numbers).collect::<Option<Vec<_>>>() {
            let parameters = Parameters::shared(level.arrays().map(Layout::parameters));
            let leaves = signature::with_plain_numbers(self, leaves, operands)?;
            // Bytes of a string that have been computed with are only numbers.
            let parameters = parameters.without(Parameters::ARRAY);
            let is_root = self == Ufunc::Power && is_square_root(&leaves[0], &leaves[1], operands[1].plain);
            let result = if is_root { Ufunc::Sqrt.on_numbers(&leaves[..1]) } else { self.on_numbers(&leaves) };
            let result = result.ok_or_else(|| undefined(leaves.iter().map(Leaf::dtype)))?;
            if self == Ufunc::Power && result.numbers().is_some_and(|powers| powers.dtype().family() == Family::Integer)
            {
                require_whole_powers(cx, leaves[1].values())?;
            }
            return Ok(Some(result.with_parameters(&parameters)));
        }
        if level.inputs.iter().all(|input| input.is_text() || input.numbers().is_some()) {
            return Err(undefined(level.inputs.iter().map(Layout::item_type)));
        }
        Ok(None)
    }

    /// `None` if NumPy does not define it for these dtypes.
    fn on_numbers(self, leaves: &[Leaf]) -> Option<Layout> {
        match leaves.iter().map(|leaf| leaf.dtype().family()).max()? {
            Family::Timedelta | Family::Datetime if self == Ufunc::LogicalNot => None,
            _ if self.is_logical() => real::logical(self, leaves).map(Layout::leaf),
            Family::Timedelta | Family::Datetime => time::apply(self, leaves),
            Family::Complex => complex::apply(self, leaves),
            _ => real::apply(self, leaves).map(Layout::leaf),
        }
    }
}

/// NumPy's `==`, if it is defined for the dtypes.
pub(super) fn equal_numbers(a: &Leaf, b: &Leaf) -> Option<Node> {
    Some(Ufunc::Equal.on_numbers(&[a.clone(), b.clone()])?.numbers()?.values().clone())
}

/// NumPy's `<`, if it is defined for the dtypes.
pub(super) fn less_numbers(a: &Leaf, b: &Leaf) -> Option<Node> {
    Some(Ufunc::Less.on_numbers(&[a.clone(), b.clone()])?.numbers()?.values().clone())
}

/// The absolute value of floats or complex numbers.
pub(super) fn magnitude(z: &Leaf) -> Node {
    z.imaginary().map_or_else(|| z.values().unary(Unary::Abs), |imaginary| z.values().binary(Binary::Hypot, imaginary))
}

/// NumPy takes `x ** 0.5` for `sqrt(x)`, which differs at -0 and -inf, but not in float16 or for an array of halves.
fn is_square_root(base: &Leaf, exponent: &Leaf, plain: Option<Plain>) -> bool {
    plain == Some(Plain::Float(0.5))
        && matches!(exponent.dtype(), DType::Float32 | DType::Float64)
        && base.dtype().inexact() == exponent.dtype()
}

fn require_whole_powers(cx: &Context, exponent: &Node) -> Result<()> {
    if !exponent.storage().is_signed() {
        return Ok(());
    }
    cx.require(&exponent.ge(&exponent.like(0)), &[exponent], |culprit| {
        let (path, exponent) = (&culprit.path, culprit.details[0]);
        error!(Value, "the integer at {path} cannot be raised to the negative power {exponent}")
            .note("help", "make either operand a float")
    })
}

fn undefined(types: impl Iterator<Item = impl ToString>) -> crate::Error {
    error!(Type, "is not defined for {}", types.map(|it| it.to_string()).collect::<Vec<_>>().join(" and "))
}
