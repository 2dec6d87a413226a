//! Arrays to and from files, text, Arrow and Rust's own values.

mod analysis;
#[cfg(feature = "arrow")]
mod arrow;
mod assemble;
mod buffers;
mod builder;
mod chunks;
mod compact;
mod dataset;
mod dlpack;
mod file;
mod find;
mod format;
#[cfg(feature = "arrow")]
mod guard;
mod json;
mod open;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod partial;
#[cfg(feature = "root")]
mod root;
mod sample;
mod save;
mod serde;
mod source;
mod table;
mod writer;

pub use analysis::read_text;
#[cfg(feature = "arrow")]
pub use arrow::{ArrowArray, ArrowArrayStream, ArrowSchema};
pub use buffers::{BufferOptions, Buffers, LazyBuffers};
pub use builder::{ArrayBuilder, Row, TypedBuilder};
pub use chunks::{chunk_ranges, count_chunks, open_chunk};
pub use dataset::{Dataset, Progress};
pub use dlpack::DLPackTensor;
pub use find::{FoundFile, find_files};
pub use format::Format;
pub use json::JsonOptions;
#[cfg(feature = "root")]
pub use open::list_trees;
pub use open::{common_type, open, open_with};
pub use options::OpenOptions;
pub use sample::{Chunk, Sample};
pub use save::{Compression, SaveOptions};
pub use source::{ByteSource, FileBytes, redacted};
pub use writer::Writer;
