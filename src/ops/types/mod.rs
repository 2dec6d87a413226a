//! Operations on types: casting, parameters and categories.

mod astype;
mod categories;
mod parameters;

pub use astype::AsType;
