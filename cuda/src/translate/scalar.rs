//! WGSL's operations on scalars, in C++. Operands are names or other text that may be repeated.

use naga::{BinaryOperator, Literal, MathFunction, Scalar, ScalarKind, UnaryOperator};

use super::Translated;

pub(super) fn name(of: Scalar) -> Result<&'static str, String> {
    Ok(match of {
        Scalar::BOOL => "bool",
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        Scalar::I64 => "i64",
        Scalar::U64 => "u64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        _ => return Err(format!("the type {of:?}")),
    })
}

pub(super) fn literal(literal: Literal) -> Translated {
    Ok(match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::U32(value) => format!("{value}u"),
        Literal::U64(value) => format!("{value}ull"),
        Literal::I32(value) => format!("i32({value}ll)"),
        Literal::I64(value) => format!("i64({}ull)", value as u64),
        Literal::F32(value) => format!("({value:e}f)"),
        Literal::F64(value) => format!("({value:e})"),
        _ => return Err(format!("the literal {literal:?}")),
    })
}

/// The least value of an integer type.
fn lowest(of: Scalar) -> Translated {
    literal(match of {
        Scalar::I32 => Literal::I32(i32::MIN),
        Scalar::U32 => Literal::U32(0),
        Scalar::I64 => Literal::I64(i64::MIN),
        _ => Literal::U64(0),
    })
}

/// Signed overflow is undefined in C++, so signed arithmetic passes through this type.
fn unsigned(of: Scalar) -> Result<&'static str, String> {
    name(Scalar { kind: ScalarKind::Uint, ..of })
}

pub(super) fn unary(op: UnaryOperator, of: Scalar, x: &str) -> Translated {
    Ok(match op {
        UnaryOperator::Negate if of.kind == ScalarKind::Float => format!("(-{x})"),
        UnaryOperator::Negate => format!("{}(0 - {}({x}))", name(of)?, unsigned(of)?),
        UnaryOperator::LogicalNot => format!("(!{x})"),
        UnaryOperator::BitwiseNot => format!("(~{x})"),
    })
}

/// `of` is the type of `x`.
pub(super) fn binary(op: BinaryOperator, of: Scalar, x: &str, y: &str) -> Translated {
    use BinaryOperator::*;
    let symbol = match op {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide => "/",
        Modulo => "%",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        And | LogicalAnd => "&",
        InclusiveOr | LogicalOr => "|",
        ExclusiveOr => "^",
        ShiftLeft => "<<",
        ShiftRight => ">>",
    };
    let (ty, last_bit) = (name(of)?, 8 * of.width - 1);
    Ok(match (op, of.kind) {
        (_, ScalarKind::Bool) => format!("bool({x} {symbol} {y})"),
        (Modulo, ScalarKind::Float) => return Err("a float remainder".into()),
        (_, ScalarKind::Float) => format!("({x} {symbol} {y})"),
        (Add | Subtract | Multiply, ScalarKind::Sint) => format!("{ty}({0}({x}) {symbol} {0}({y}))", unsigned(of)?),
        (Divide | Modulo, _) => format!("({x} {symbol} divisor<{ty}>({x}, {y}, {}))", lowest(of)?),
        (ShiftLeft, _) => format!("{ty}({}({x}) << ({y} & {last_bit}))", unsigned(of)?),
        (ShiftRight, _) => format!("({x} >> ({y} & {last_bit}))"),
        _ => format!("({x} {symbol} {y})"),
    })
}

/// The built-in functions that gawky's kernels use. Its math library computes the rest from these.
pub(super) fn math(function: MathFunction, of: Scalar, arguments: &[String]) -> Translated {
    use MathFunction::*;
    let (ty, x, all) = (name(of)?, &arguments[0], arguments.join(", "));
    let is_word = matches!(of, Scalar::U32 | Scalar::I32);
    let float = |name: &str| format!("{name}{}({all})", if of == Scalar::F32 { "f" } else { "" });
    Ok(match function {
        Min => format!("least<{ty}>({all})"),
        Max => format!("greatest<{ty}>({all})"),
        Clamp => format!("least<{ty}>(greatest<{ty}>({x}, {}), {})", arguments[1], arguments[2]),
        Abs if of.kind == ScalarKind::Float => float("fabs"),
        Abs if of.kind == ScalarKind::Uint => x.clone(),
        Abs => format!("({x} < 0 ? {} : {x})", unary(UnaryOperator::Negate, of, x)?),
        Floor => float("floor"),
        Ceil => float("ceil"),
        Trunc => float("trunc"),
        Round => float("rint"),
        Sqrt => float("sqrt"),
        Fma => float("fma"),
        Exp2 => float("exp2"),
        Log2 => float("log2"),
        CountLeadingZeros if is_word => format!("{ty}(__clz({x}))"),
        CountOneBits if is_word => format!("{ty}(__popc({x}))"),
        FirstLeadingBit if of == Scalar::U32 => format!("u32(31 - __clz({x}))"),
        _ => return Err(format!("{function:?} of {ty}")),
    })
}

pub(super) fn convert(from: Scalar, to: Scalar, x: &str) -> Translated {
    // These saturate as WGSL does, where a cast would be undefined.
    if from.kind == ScalarKind::Float && matches!(to.kind, ScalarKind::Sint | ScalarKind::Uint) {
        let float = if from == Scalar::F32 { "float" } else { "double" };
        let (sign, integer) =
            (if to.kind == ScalarKind::Uint { "u" } else { "" }, if to.width == 4 { "int" } else { "ll" });
        return Ok(format!("__{float}2{sign}{integer}_rz({x})"));
    }
    Ok(format!("{}({x})", name(to)?))
}

pub(super) fn bitcast(from: Scalar, to: Scalar, x: &str) -> Translated {
    let ty = name(to)?;
    Ok(match (from, to) {
        _ if from == to => x.to_owned(),
        (Scalar::F32, _) => format!("{ty}(__float_as_uint({x}))"),
        (Scalar::F64, _) => format!("{ty}(__double_as_longlong({x}))"),
        (_, Scalar::F32) => format!("__uint_as_float({x})"),
        (_, Scalar::F64) => format!("__longlong_as_double({x})"),
        _ => format!("{ty}({x})"),
    })
}
