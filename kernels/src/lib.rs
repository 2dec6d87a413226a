//! What every gawky back end computes: the scalar operations, the primitives, and the stages made of them.
//!
//! This crate is internal to gawky and promises no stable interface.

#![deny(unsafe_code)]

mod backend;
mod bins;
mod buffer;
pub mod cancel;
mod counters;
mod dtype;
mod interpreter;
pub mod primitives;
mod scalar;
mod scalar_ops;
mod shared;
pub mod spec;
mod stage;
mod stage_text;
mod timeline;
mod validate;

pub use backend::{Arguments, Backend, BackendKind, COMPILER_STACK_BYTES, DeviceInfo, Failure, Kernel, Result};
pub use bins::RegularBins;
pub use buffer::{Buffer, DeviceBuffer, HostBuffer};
pub use counters::{Counter, Counters};
pub use dtype::{DType, Native};
pub use interpreter::Interpreter;
pub use scalar::Scalar;
pub use scalar_ops::{Binary, Extreme, Fold, Unary};
pub use shared::{Owner, SharedMemory};
pub use stage::{BinsId, Domain, DomainId, InputId, Op, Output, ParamId, Stage, Value, ValueId};
pub use timeline::{Event, Timeline};
