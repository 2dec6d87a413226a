//! Operations on types: casting, filling, parameters, categories and validity.

mod astype;
mod cast;
mod categories;
mod enforce;
mod like;
mod parameters;
mod validity;

pub use astype::AsType;
pub use like::Like;
