//! Operations on types: casting, parameters and categories.

mod astype;
mod categories;
mod enforce;
mod like;
mod parameters;

pub use astype::AsType;
pub use like::Like;
