//! Arrays to and from files, text, Arrow and Rust's own values.

mod assemble;
mod builder;
mod json;

pub use builder::ArrayBuilder;
pub use json::JsonOptions;
