//! Arrays to and from files, text, Arrow and Rust's own values.

#[cfg(feature = "arrow")]
mod arrow;
mod assemble;
mod buffers;
mod builder;
mod chunks;
mod dataset;
mod dlpack;
mod file;
#[cfg(feature = "arrow")]
mod guard;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "root")]
mod root;
mod save;
mod serde;
mod table;

#[cfg(feature = "arrow")]
pub use arrow::{ArrowArray, ArrowArrayStream, ArrowSchema};
pub use buffers::{BufferOptions, Buffers, LazyBuffers};
pub use builder::{ArrayBuilder, Row, TypedBuilder};
pub use chunks::{count_chunks, open_chunk};
pub use dataset::{Dataset, Progress};
pub use dlpack::DLPackTensor;
pub use file::{Format, OpenOptions, open, open_with};
pub use json::JsonOptions;
pub use save::SaveOptions;
