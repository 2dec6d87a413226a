//! Nested, variable-length arrays with [Awkward Array](https://awkward-array.org)'s semantics, fused and run on any
//! GPU or the CPU.
//!
//! Start at [`Array`]. Its operations only record a plan, which runs when a result is asked for.
//!
//! ```
//! let hits = gawky::Array::from_json("[[10, 40, 50], [], [20]]")?;
//! assert_eq!(hits.slice(hits.gt(30)).sum(1).to_json()?, "[90,0,0]");
//! # Ok::<(), gawky::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | make an array | [`open`], [`Array::from_json`], [`Array::from_rows`], `collect()`, [`ArrayBuilder`] |
//! | select | [`Array::field`], [`Array::slice`] with [`s!`], [`Array::filter`], [`Array::mask`], [`Array::take`] |
//! | compute | operators, NumPy's functions such as [`Array::sqrt`], [`if_else`], [`Array::str`] |
//! | reduce and order | [`Array::sum`] and the others that take [`Reduce`], [`Array::sort_by`], [`Array::group_by`] |
//! | change the structure | [`zip`], [`concatenate`], [`cartesian`], [`Array::combinations`], [`Array::flatten`] |
//! | handle missing values | [`Array::is_none`], [`Array::fill_none`], [`Array::drop_none`], [`Array::pad_none`] |
//! | get results | printing, [`Array::item`], [`Array::to_vec`], [`Array::to_rows`], [`Array::save`], [`eval`] |
//! | analyse collisions | [`P4`], [`Histogram`], [`CorrectionSet`], [`Random`], [`Dataset`] |
//! | use a GPU | [`Device`], [`Array::to_device`], [`Array::explain`] |
//! | share with other libraries | [`Array::to_buffers`], [`Array::to_dlpack`], `Array::to_arrow` |
//! | differentiate | [`grad`], [`vjp`], [`jvp`] |
//!
//! # Features
//!
//! All are on by default. With none, gawky computes on the CPU and reads JSON.
//!
//! | feature | adds |
//! |---|---|
//! | `wgpu` | GPUs through Vulkan, Metal or DX12 |
//! | `cuda` | NVIDIA GPUs through CUDA, which is loaded at run time |
//! | `arrow` | Arrow IPC files and the C Data Interface |
//! | `parquet` | Parquet files, and `arrow` |
//! | `root` | reading ROOT's TTrees and RNTuples |
//! | `http` | reading `http://` and `https://` URLs |
//! | `cli` | the `gawky` command, and `parquet` and `root` |

#![deny(missing_debug_implementations, missing_docs, unsafe_code)]

mod analysis;
mod array;
mod cancellation;
mod device;
mod error;
pub mod forth;
mod io;
mod layout;
mod location;
mod ops;
mod plan;
mod types;

pub use analysis::{
    Bins, Correction, CorrectionSet, Histogram, Inputs, Key, LumiMask, P4, Plot, Random, Variable, VariableType,
};
pub use array::{Array, Element, Operand, eval};
pub use cancellation::Cancellation;
pub use device::{Counters, Device, DeviceOptions, Profile};
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "root")]
pub use io::list_trees;
pub use io::{
    ArrayBuilder, BufferOptions, Buffers, ByteSource, Chunk, Compression, DLPackTensor, Dataset, FileBytes, Format,
    FoundFile, JsonOptions, LazyBuffers, OpenOptions, Progress, Row, Sample, SaveOptions, TypedBuilder, Writer,
    chunk_ranges, common_type, count_chunks, find_files, open, open_chunk, open_with, read_text, redacted,
};
#[cfg(feature = "arrow")]
pub use io::{ArrowArray, ArrowArrayStream, ArrowSchema};
pub use location::Location;
pub use ops::{
    AsType, Axis, Broadcast, Cartesian, Combinations, Compare, Concatenate, Condition, Ellipsis, FieldPath, Interp,
    ItemKind, Like, NanToNum, NewAxis, Padding, Pattern, Reduce, Selector, Side, Slice, Sort, Span, Strings, ValueSet,
    Zip, ZipField, argcartesian, broadcast, broadcast_fields, cartesian, concatenate, divmod, grad, if_else, jvp,
    transform, ufunc, value_and_grad, vjp, zip, zip_no_broadcast,
};
pub use plan::Explain;
pub use types::{DType, Form, TimeUnit, Type};

/// Runs the examples of the README and the manual with the doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/corrections.md")]
#[doc = include_str!("../docs/histograms.md")]
#[doc = include_str!("../docs/random.md")]
#[doc = include_str!("../docs/samples.md")]
#[doc = include_str!("../docs/vectors.md")]
#[doc = include_str!("../docs/many-results.md")]
struct Manual;
