//! Descriptions of arrays that hold no data: dtypes, types and Forms.

mod canonical;
mod dtype;
mod form;
mod item_type;
mod merge;
mod names;
mod parameters;
mod parse;
mod promote;
mod sequence;

pub use dtype::{DType, TimeUnit};
pub(crate) use form::Class;
pub use form::Form;
/// How the elements of one buffer are stored. A [`DType`] says what they mean.
pub(crate) use gawky_kernels::DType as Storage;
pub use item_type::Type;
pub(crate) use item_type::{FieldNames, TypeKind, field_label};
pub(crate) use parameters::{Origin, Parameters};
pub(crate) use promote::Family;

/// The deepest nesting of JSON, Forms and type strings that is accepted.
pub(crate) const MAX_TYPE_DEPTH: usize = 100;
pub(crate) use sequence::Sequence;
