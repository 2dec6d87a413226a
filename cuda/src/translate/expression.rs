//! C++ for naga's expressions. An operation on vectors is written out lane by lane.

use std::collections::HashSet;

use gawky_shaders::Shader;
use naga::proc::TypeResolution;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, Arena, ArraySize, Expression, Handle, RelationalFunction, Scalar, StorageAccess, TypeInner};

use super::types::Types;
use super::{Translated, list, scalar};

type Id = Handle<Expression>;

/// The expressions of one function, or the constant ones of the module.
pub(super) struct Scope<'a> {
    pub shader: &'a Shader,
    expressions: &'a Arena<Expression>,
    info: Option<&'a FunctionInfo>,
    /// Those whose values are in variables.
    named: HashSet<Id>,
}

impl<'a> Scope<'a> {
    pub(super) fn of_module(shader: &'a Shader) -> Scope<'a> {
        Scope { shader, expressions: &shader.module.global_expressions, info: None, named: HashSet::new() }
    }

    pub(super) fn of_function(shader: &'a Shader, function: &'a naga::Function, info: &'a FunctionInfo) -> Scope<'a> {
        Scope { shader, expressions: &function.expressions, info: Some(info), named: HashSet::new() }
    }

    pub(super) fn types(&self) -> Types<'a> {
        Types(&self.shader.module)
    }

    fn resolution(&self, id: Id) -> &'a TypeResolution {
        self.info.map_or_else(|| &self.shader.info[id], |info| &info[id].ty)
    }

    fn ty(&self, id: Id) -> &'a TypeInner {
        self.resolution(id).inner_with(&self.shader.module.types)
    }

    pub(super) fn type_name(&self, id: Id) -> Translated {
        match self.resolution(id) {
            TypeResolution::Handle(ty) => self.types().name(*ty),
            TypeResolution::Value(inner) => self.types().inner_name(inner),
        }
    }

    pub(super) fn is_pointer(&self, id: Id) -> bool {
        self.ty(id).pointer_space().is_some()
    }

    /// The type that it points to, or its own if it is no pointer.
    fn pointee(&self, id: Id) -> TypeInner {
        let base = self.ty(id).pointer_base_type();
        base.map_or_else(|| self.ty(id).clone(), |base| base.inner_with(&self.shader.module.types).clone())
    }

    fn scalar(&self, id: Id) -> Result<Scalar, String> {
        self.ty(id).scalar().ok_or_else(|| format!("arithmetic on {:?}", self.ty(id)))
    }

    /// Statements that keep a value in the expression's variable.
    ///
    /// The declaration has no initialiser, so that a `goto` may jump over it to a loop's continuing block.
    pub(super) fn assign(&mut self, id: Id, value: &str) -> Translated {
        self.named.insert(id);
        Ok(format!("{} value{1}; value{1} = {value};", self.type_name(id)?, id.index()))
    }

    /// What a pointer points to, for a load or a store.
    pub(super) fn place(&self, pointer: Id) -> Translated {
        Ok(match self.pointee(pointer) {
            TypeInner::Atomic(of) => format!("*(volatile {}*)&{}", scalar::name(of)?, self.value(pointer)?),
            _ => self.value(pointer)?,
        })
    }

    /// Text that binds tighter than any operator. A pointer is written as the place that it points to.
    pub(super) fn value(&self, id: Id) -> Translated {
        if self.named.contains(&id) {
            return Ok(format!("value{}", id.index()));
        }
        let module = &self.shader.module;
        Ok(match self.expressions[id] {
            Expression::Literal(literal) => scalar::literal(literal)?,
            Expression::Constant(constant)
                if self.types().is_table(module.constants[constant].ty) && self.info.is_some() =>
            {
                format!("table{}", constant.index())
            }
            Expression::Constant(constant) => Scope::of_module(self.shader).value(module.constants[constant].init)?,
            Expression::ZeroValue(ty) => format!("{}{{}}", self.types().name(ty)?),
            Expression::Compose { ty, ref components } => self.types().compose(ty, &self.parts(id, components)?)?,
            Expression::FunctionArgument(place) => format!("argument{place}"),
            Expression::LocalVariable(local) => format!("local{}", local.index()),
            Expression::GlobalVariable(global) => match module.global_variables[global].space {
                AddressSpace::WorkGroup => format!("shared.global{}", global.index()),
                _ => format!("global{}", global.index()),
            },
            Expression::Access { base, index } => self.element(base, &self.value(index)?)?,
            Expression::AccessIndex { base, index } => match self.pointee(base) {
                TypeInner::Struct { .. } => format!("{}.member{index}", self.value(base)?),
                TypeInner::Array { size: ArraySize::Dynamic, .. } => self.element(base, &index.to_string())?,
                _ => format!("{}.at[{index}]", self.value(base)?),
            },
            Expression::Load { pointer } => match self.ty(pointer).pointer_space() {
                Some(AddressSpace::Storage { access }) if !access.contains(StorageAccess::STORE) => {
                    format!("read_only({})", self.value(pointer)?)
                }
                _ => self.place(pointer)?,
            },
            Expression::Relational { fun: RelationalFunction::Any, argument } => {
                format!("({})", self.lanes(argument).collect::<Result<Vec<_>, _>>()?.join(" || "))
            }
            _ => match *self.ty(id) {
                TypeInner::Vector { size, .. } => {
                    let lanes = list((0..size as usize).map(|lane| self.compute_lane(id, lane)))?;
                    format!("{}{{{{{lanes}}}}}", self.type_name(id)?)
                }
                _ => self.compute_lane(id, 0)?,
            },
        })
    }

    /// A vector may be composed of shorter vectors.
    fn parts(&self, whole: Id, parts: &[Id]) -> Translated {
        match self.ty(whole) {
            TypeInner::Vector { .. } => list(parts.iter().flat_map(|&part| self.lanes(part))),
            _ => list(parts.iter().map(|&part| self.value(part))),
        }
    }

    fn element(&self, base: Id, index: &str) -> Translated {
        let array = self.value(base)?;
        let length = match self.pointee(base) {
            TypeInner::Array { size: ArraySize::Constant(size), .. } => size.to_string(),
            TypeInner::Array { size: ArraySize::Dynamic, .. } => format!("{array}.length"),
            TypeInner::Vector { size, .. } => (size as u8).to_string(),
            other => return Err(format!("an index into {other:?}")),
        };
        Ok(format!("{array}.at[least<u32>({index}, {length} - 1)]"))
    }

    fn lanes(&self, id: Id) -> impl Iterator<Item = Translated> {
        let count = if let TypeInner::Vector { size, .. } = *self.ty(id) { size as usize } else { 1 };
        (0..count).map(move |lane| self.lane(id, lane))
    }

    /// A scalar stands for every lane.
    fn lane(&self, id: Id, lane: usize) -> Translated {
        match self.ty(id) {
            TypeInner::Vector { .. } => Ok(format!("{}.at[{lane}]", self.value(id)?)),
            _ => self.value(id),
        }
    }

    fn compute_lane(&self, id: Id, lane: usize) -> Translated {
        let of = |operand: Id| self.lane(operand, lane);
        match self.expressions[id] {
            Expression::Splat { value, .. } => of(value),
            Expression::Swizzle { vector, pattern, .. } => self.lane(vector, pattern[lane] as usize),
            Expression::Unary { op, expr } => scalar::unary(op, self.scalar(expr)?, &of(expr)?),
            Expression::Binary { op, left, right } => scalar::binary(op, self.scalar(left)?, &of(left)?, &of(right)?),
            Expression::Select { condition, accept, reject } => {
                Ok(format!("({} ? {} : {})", of(condition)?, of(accept)?, of(reject)?))
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments = [Some(arg), arg1, arg2, arg3].into_iter().flatten().map(of);
                scalar::math(fun, self.scalar(arg)?, &arguments.collect::<Result<Vec<_>, _>>()?)
            }
            Expression::As { expr, target } => scalar::convert(self.scalar(expr)?, target, &of(expr)?),
            Expression::Bitcast { expr, .. } => scalar::bitcast(self.scalar(expr)?, self.scalar(id)?, &of(expr)?),
            ref other => Err(format!("the expression {other:?}")),
        }
    }
}
