//! Nested, variable-length arrays with Awkward Array's semantics, fused and run on any GPU or the CPU.

#![deny(missing_docs, unsafe_code)]

mod analysis;
mod array;
mod device;
mod error;
pub mod forth;
mod io;
mod layout;
mod ops;
mod plan;
mod types;

pub use analysis::{Bins, Histogram, P4};
pub use array::{Array, BufferOptions, Buffers, Element, Operand, eval};
pub use device::{Counters, Device, DeviceOptions, Profile};
pub use error::{Error, ErrorKind, Result};
pub use io::*;
pub use ops::*;
pub use plan::Explain;
pub use types::{DType, Form, TimeUnit, Type};
