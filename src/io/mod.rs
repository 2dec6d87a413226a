//! Arrays to and from files, text, Arrow and Rust's own values.

#[cfg(feature = "arrow")]
mod arrow;
mod assemble;
mod builder;
mod dataset;
mod file;
#[cfg(any(feature = "arrow", feature = "root"))]
mod guard;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod save;
mod table;

#[cfg(feature = "arrow")]
pub use arrow::{ArrowArray, ArrowArrayStream, ArrowSchema};
pub use builder::ArrayBuilder;
pub use dataset::{Dataset, Progress};
pub use file::{Format, OpenOptions, open, open_with};
pub use json::JsonOptions;
