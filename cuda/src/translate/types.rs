//! C++ types for naga's.

use naga::{ArraySize, Handle, Type, TypeInner};

use super::{Translated, scalar};

#[derive(Clone, Copy)]
pub(super) struct Types<'a>(pub &'a naga::Module);

impl Types<'_> {
    pub(super) fn name(self, ty: Handle<Type>) -> Translated {
        match &self.0.types[ty].inner {
            TypeInner::Struct { .. } => Ok(format!("Struct{}", ty.index())),
            inner => self.inner_name(inner),
        }
    }

    /// An atomic is its plain scalar.
    pub(super) fn inner_name(self, inner: &TypeInner) -> Translated {
        Ok(match *inner {
            TypeInner::Scalar(of) | TypeInner::Atomic(of) => scalar::name(of)?.into(),
            TypeInner::Vector { size, scalar: of } => format!("Vector<{}, {}>", scalar::name(of)?, size as u8),
            TypeInner::Array { base, size: ArraySize::Constant(size), .. } => {
                format!("Array<{}, {size}>", self.name(base)?)
            }
            TypeInner::Array { base, size: ArraySize::Dynamic, .. } => format!("Storage<{}>", self.name(base)?),
            _ => return Err(format!("the type {inner:?}")),
        })
    }

    /// The declarations of all structs, each after those that it contains.
    pub(super) fn structs(self) -> Translated {
        let mut text = String::new();
        for (handle, ty) in self.0.types.iter() {
            if let TypeInner::Struct { members, .. } = &ty.inner {
                text += &format!("struct {} {{", self.name(handle)?);
                for (place, member) in members.iter().enumerate() {
                    text += &format!(" {} member{place};", self.name(member.ty)?);
                }
                text += " };\n";
            }
        }
        Ok(text)
    }

    /// Whether a constant of this type is kept in device memory, not copied into every thread that indexes it.
    pub(super) fn is_table(self, ty: Handle<Type>) -> bool {
        matches!(self.0.types[ty].inner, TypeInner::Array { .. })
    }

    pub(super) fn compose(self, ty: Handle<Type>, parts: &str) -> Translated {
        let is_struct = matches!(self.0.types[ty].inner, TypeInner::Struct { .. });
        Ok(if is_struct {
            format!("{}{{{parts}}}", self.name(ty)?)
        } else {
            format!("{}{{{{{parts}}}}}", self.name(ty)?)
        })
    }
}
