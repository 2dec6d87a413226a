//! Nested, variable-length arrays with Awkward Array's semantics, fused and run on any GPU or the CPU.
//!
//! Start at [`Array`]. Its operations only record a plan, which runs when a result is asked for.
//!
//! ```
//! let hits = gawky::Array::from_json("[[10, 40, 50], [], [20]]")?;
//! assert_eq!(hits.slice(hits.gt(30)).sum(1).to_json()?, "[90,0,0]");
//! # Ok::<(), gawky::Error>(())
//! ```

#![deny(missing_docs, unsafe_code)]

mod analysis;
mod array;
mod device;
mod error;
pub mod forth;
mod io;
mod layout;
mod location;
mod ops;
mod plan;
mod types;

pub use analysis::{Bins, Histogram, P4};
pub use array::{Array, BufferOptions, Buffers, Element, Operand, eval};
pub use device::{Counters, Device, DeviceOptions, Profile};
pub use error::{Error, ErrorKind, Result};
pub use io::*;
pub use location::Location;
pub use ops::*;
pub use plan::Explain;
pub use types::{DType, Form, TimeUnit, Type};

/// Runs the README's example with the doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
