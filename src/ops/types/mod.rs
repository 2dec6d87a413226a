//! Operations on types: casting, filling, parameters, categories and validity.

mod astype;
mod cast;
mod categories;
mod enforce;
mod inspect;
mod like;
mod parameters;
mod time_text;
mod validity;

pub use astype::AsType;
pub(super) use cast::cast;
pub use inspect::ItemKind;
pub use like::Like;
pub(super) use time_text::parse_time;
