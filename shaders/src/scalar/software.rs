//! Rewrites the float64 library for devices that have no 64-bit types, so that each function is written once.
//!
//! naga parses the library and gives each expression its type. A float64 or a uint64 then becomes a `vec2<u32>`, a
//! vector of them an array, and their operators calls: to `software.wgsl` for floats, and to `int64.wgsl` for integers.
//! Only the part of WGSL that the library uses is known here; a test rewrites all of it.

use std::fmt::Write;

use naga::valid::{Capabilities, FunctionInfo, ValidationFlags, Validator};
use naga::{
    Arena, ArraySize, BinaryOperator, Block, Expression, Function, Handle, Literal, MathFunction, Module, Scalar,
    ScalarKind, Statement, TypeInner, UnaryOperator,
};
use rustc_hash::FxHashSet;

/// The WGSL of each function whose name ends in `_f64`.
pub(super) fn rewrite(library: &str) -> String {
    let source = format!("enable wgpu_f64;\nfn opaque_zero() -> u32 {{ return 0u; }}\n{library}");
    let module = naga::front::wgsl::parse_str(&source).expect("the library is WGSL");
    let info = Validator::new(ValidationFlags::empty(), Capabilities::FLOAT64 | Capabilities::SHADER_INT64)
        .validate(&module)
        .expect("the library is valid");
    let mut text = String::new();
    for (handle, function) in module.functions.iter().filter(|(_, function)| name(function).ends_with("_f64")) {
        Rewriter { module: &module, function, info: &info[handle], bound: FxHashSet::default(), text: &mut text }
            .function();
    }
    text
}

struct Rewriter<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    /// The expressions that a `let` has named.
    bound: FxHashSet<Handle<Expression>>,
    text: &'a mut String,
}

impl Rewriter<'_> {
    fn function(&mut self) {
        let (module, function) = (self.module, self.function);
        let type_of = |ty| type_name(module, &module.types[ty].inner);
        let arguments = function.arguments.iter().enumerate();
        let arguments = list(arguments.map(|(place, argument)| format!("a{place}: {}", type_of(argument.ty))));
        let result = function.result.as_ref().map_or(String::new(), |result| format!(" -> {}", type_of(result.ty)));
        self.line(0, format!("fn {}({arguments}){result} {{", name(function)));
        for (handle, local) in function.local_variables.iter() {
            let initial = local.init.map_or(String::new(), |initial| format!(" = {}", self.operand(initial)));
            self.line(1, format!("var v{}: {}{initial};", handle.index(), type_of(local.ty)));
        }
        if name(function).ends_with("_series_f64") {
            self.series()
        } else {
            self.block(1, &function.body)
        }
        self.line(0, "}");
    }

    /// Horner's rule as a loop. Compilers inline every call, and take more than linear time over the result.
    fn series(&mut self) {
        let expressions = &self.function.expressions;
        let literals = expressions.iter().filter(|(_, expression)| matches!(expression, Expression::Literal(_)));
        let coefficients: Vec<String> = literals.map(|(handle, _)| self.operand(handle)).collect();
        self.line(1, format!("var sum = {};", coefficients[0]));
        self.line(1, format!("for (var term = 1; term < {}; term++) {{", coefficients.len()));
        // Indexing an array would put it in memory.
        self.line(2, "var coefficient = vec2(0u);");
        for (term, coefficient) in coefficients.iter().enumerate().skip(1) {
            self.line(2, format!("coefficient = select(coefficient, {coefficient}, term == {term});"));
        }
        self.line(2, "sum = add_f64(mul_f64(sum, a0), coefficient);");
        self.line(1, "}");
        self.line(1, "return sum;");
    }

    fn line(&mut self, depth: usize, line: impl AsRef<str>) {
        _ = writeln!(self.text, "{}{}", "    ".repeat(depth), line.as_ref());
    }

    fn bind(&mut self, depth: usize, handle: Handle<Expression>, value: String) {
        self.line(depth, format!("let e{} = {value};", handle.index()));
        self.bound.insert(handle);
    }

    fn block(&mut self, depth: usize, block: &Block) {
        for statement in block.iter() {
            match *statement {
                Statement::Emit(ref range) => {
                    for handle in range.clone() {
                        if self.type_of(handle).pointer_space().is_none() {
                            self.bind(depth, handle, self.operand(handle));
                        }
                    }
                }
                Statement::Call { function, ref arguments, result: Some(result) } => {
                    let arguments = list(arguments.iter().map(|&argument| self.operand(argument)));
                    self.bind(depth, result, format!("{}({arguments})", name(&self.module.functions[function])));
                }
                Statement::Store { pointer, value } => {
                    self.line(depth, format!("{} = {};", self.operand(pointer), self.operand(value)));
                }
                Statement::Return { value: Some(value) } => {
                    self.line(depth, format!("return {};", self.operand(value)));
                }
                Statement::Break => self.line(depth, "break;"),
                Statement::Block(ref inner) => self.block(depth, inner),
                Statement::If { condition, ref accept, ref reject } => {
                    self.line(depth, format!("if {} {{", self.operand(condition)));
                    self.block(depth + 1, accept);
                    self.line(depth, "} else {");
                    self.block(depth + 1, reject);
                    self.line(depth, "}");
                }
                // Without `continue`, what continues a loop may simply follow its body.
                Statement::Loop { ref body, ref continuing, break_if: None } => {
                    self.line(depth, "loop {");
                    self.block(depth + 1, body);
                    self.block(depth + 1, continuing);
                    self.line(depth, "}");
                }
                ref other => unreachable!("the library has no {other:?}"),
            }
        }
    }

    fn type_of(&self, handle: Handle<Expression>) -> &TypeInner {
        self.info[handle].ty.inner_with(&self.module.types)
    }

    /// The scalar type of an expression, if that has 64 bits. The library computes with no vectors of them.
    fn wide(&self, handle: Handle<Expression>) -> Option<Scalar> {
        match *self.type_of(handle) {
            TypeInner::Scalar(scalar) if scalar.width == 8 => Some(scalar),
            ref other if other.scalar().is_some_and(|scalar| scalar.width == 8) => unreachable!("{other:?} operand"),
            _ => None,
        }
    }

    fn operand(&self, handle: Handle<Expression>) -> String {
        if self.bound.contains(&handle) {
            return format!("e{}", handle.index());
        }
        match self.function.expressions[handle] {
            Expression::FunctionArgument(place) => format!("a{place}"),
            Expression::LocalVariable(local) => format!("v{}", local.index()),
            Expression::Load { pointer } => self.operand(pointer),
            Expression::Access { base, index } => format!("{}[{}]", self.operand(base), self.operand(index)),
            Expression::AccessIndex { base, index } => format!("{}[{index}]", self.operand(base)),
            Expression::Splat { size, value } => {
                let components = list((0..size as usize).map(|_| self.operand(value)));
                format!("{}({components})", type_name(self.module, self.type_of(handle)))
            }
            Expression::Compose { ref components, .. } => {
                let components = list(components.iter().map(|&component| self.operand(component)));
                format!("{}({components})", type_name(self.module, self.type_of(handle)))
            }
            Expression::Select { condition, accept, reject } => {
                format!("select({})", list([reject, accept, condition].map(|operand| self.operand(operand))))
            }
            Expression::Unary { op, expr } => match (op, self.wide(expr)) {
                (UnaryOperator::Negate, Some(scalar)) => format!("neg_{}({})", suffix(scalar), self.operand(expr)),
                (UnaryOperator::Negate, None) => format!("(-{})", self.operand(expr)),
                (UnaryOperator::LogicalNot, _) => format!("(!{})", self.operand(expr)),
                (UnaryOperator::BitwiseNot, _) => format!("(~{})", self.operand(expr)),
            },
            Expression::Binary { op, left, right } => {
                binary(op, self.wide(left), self.operand(left), self.operand(right))
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let arguments = [Some(arg), arg1, arg2].into_iter().flatten().map(|argument| self.operand(argument));
                math(fun, self.wide(arg), &arguments.collect::<Vec<_>>())
            }
            Expression::As { expr, target } => {
                conversion(self.type_of(expr).scalar().expect("a cast of a number"), target, self.operand(expr))
            }
            Expression::Bitcast { expr, .. } if self.wide(expr).is_some() => self.operand(expr),
            Expression::Bitcast { expr, .. } => {
                format!("bitcast<{}>({})", type_name(self.module, self.type_of(handle)), self.operand(expr))
            }
            _ => constant(self.module, &self.function.expressions, handle),
        }
    }
}

fn name(function: &Function) -> &str {
    function.name.as_deref().unwrap_or_default()
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn suffix(scalar: Scalar) -> String {
    match scalar.kind {
        ScalarKind::Bool => "bool".into(),
        ScalarKind::Float => format!("f{}", 8 * scalar.width),
        ScalarKind::Sint => format!("i{}", 8 * scalar.width),
        _ => format!("u{}", 8 * scalar.width),
    }
}

fn type_name(module: &Module, inner: &TypeInner) -> String {
    match *inner {
        TypeInner::Scalar(Scalar { width: 8, .. }) => "vec2<u32>".into(),
        TypeInner::Scalar(scalar) => suffix(scalar),
        TypeInner::Vector { size, scalar: Scalar { width: 8, .. } } => format!("array<vec2<u32>, {}>", size as u8),
        TypeInner::Vector { size, scalar } => format!("vec{}<{}>", size as u8, suffix(scalar)),
        TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
            format!("array<{}, {length}>", type_name(module, &module.types[base].inner))
        }
        ref other => unreachable!("the library has no {other:?}"),
    }
}

fn constant(module: &Module, expressions: &Arena<Expression>, handle: Handle<Expression>) -> String {
    let words = |bits: u64| format!("vec2({:#x}u, {:#x}u)", bits as u32, bits >> 32);
    match expressions[handle] {
        Expression::Literal(Literal::F64(value)) => words(value.to_bits()),
        Expression::Literal(Literal::U64(value)) => words(value),
        Expression::Literal(Literal::U32(value)) => format!("{value}u"),
        Expression::Literal(Literal::I32(value)) => format!("i32({value})"),
        Expression::Literal(Literal::Bool(value)) => value.to_string(),
        Expression::Constant(named) => constant(module, &module.global_expressions, module.constants[named].init),
        Expression::ZeroValue(ty) => format!("{}()", type_name(module, &module.types[ty].inner)),
        Expression::Compose { ty, ref components } => {
            let components = list(components.iter().map(|&component| constant(module, expressions, component)));
            format!("{}({components})", type_name(module, &module.types[ty].inner))
        }
        ref other => unreachable!("the library has no {other:?}"),
    }
}

fn binary(op: BinaryOperator, wide: Option<Scalar>, x: String, y: String) -> String {
    use BinaryOperator::*;
    let (operator, function) = match op {
        Add => ("+", "add"),
        Subtract => ("-", "sub"),
        Multiply => ("*", "mul"),
        Divide => ("/", "div"),
        Modulo => ("%", "mod"),
        Equal => ("==", "eq"),
        Less => ("<", "lt"),
        LessEqual => ("<=", "le"),
        ShiftLeft => ("<<", "shl"),
        ShiftRight => (">>", "shr"),
        NotEqual => return format!("(!{})", binary(Equal, wide, x, y)),
        Greater => return binary(Less, wide, y, x),
        GreaterEqual => return binary(LessEqual, wide, y, x),
        And | LogicalAnd => return format!("({x} & {y})"),
        InclusiveOr | LogicalOr => return format!("({x} | {y})"),
        ExclusiveOr => return format!("({x} ^ {y})"),
    };
    match wide.map(suffix) {
        None => format!("({x} {operator} {y})"),
        Some(dtype) if matches!(op, ShiftLeft | ShiftRight) => format!("{function}_{dtype}({x}, vec2({y}, 0u))"),
        Some(dtype) => format!("{function}_{dtype}({x}, {y})"),
    }
}

fn math(function: MathFunction, wide: Option<Scalar>, arguments: &[String]) -> String {
    let name = match (function, wide) {
        (_, None) => format!("{function:?}").to_lowercase(),
        (MathFunction::Fma, Some(Scalar::F64)) => {
            return format!("add_f64(mul_f64({}), {})", arguments[..2].join(", "), arguments[2]);
        }
        (MathFunction::Round, Some(Scalar::F64)) => "rint_f64".into(),
        (MathFunction::Sqrt, Some(Scalar::F64)) => "sqrt_f64".into(),
        (MathFunction::Min, Some(Scalar::U64)) => "minimum_u64".into(),
        (MathFunction::Max, Some(Scalar::U64)) => "maximum_u64".into(),
        other => unreachable!("the library has no {other:?}"),
    };
    format!("{name}({})", arguments.join(", "))
}

fn conversion(from: Scalar, to: Scalar, x: String) -> String {
    match (from, to) {
        _ if from == to => x,
        _ if from.width < 8 && to.width < 8 => format!("{}({x})", suffix(to)),
        (Scalar::BOOL, _) => conversion(Scalar::U32, to, format!("u32({x})")),
        (Scalar::U32, Scalar::U64) => format!("vec2({x}, 0u)"),
        (Scalar::U64, Scalar::U32 | Scalar::I32) => format!("{}({x}.x)", suffix(to)),
        (Scalar::F64, _) => format!("{}_from_f64({x})", suffix(to)),
        _ => format!("{}_to_{}({x})", suffix(from), suffix(to)),
    }
}
