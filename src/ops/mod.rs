//! The operations, under Awkward Array's names. Each records nodes through the layout views, reads no data, and
//! never asks how a list is stored or which device holds it.

mod axis;
mod num;
mod reduce;
mod types;

pub use axis::Axis;
pub use reduce::Reduce;
pub use types::AsType;
