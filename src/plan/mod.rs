//! The lazy plan, in three parts. Each uses only those before it.
//!
//! | module | holds |
//! |---|---|
//! | `graph` | nodes on domains, as operations record them |
//! | `compiler` | how a graph is cut into rounds of stages, and how those are rewritten |
//! | `execute` | evaluation on a device: kept work, running the rounds, and failed checks |
//!
//! The layers above see only what is named here. They record nodes, and cannot look inside them.

mod compiler;
mod execute;
mod graph;

pub use execute::Explain;
pub(crate) use execute::{evaluate, length, preload, read};
pub(crate) use gawky_kernels::{Binary, Extreme, Fold, HostBuffer, Scalar, Unary};
pub(crate) use graph::{
    Check, Checks, Culprit, Derivatives, Domain, Node, Prefetch, Route, RowSelection, Segments, Source, Trace, Wanted,
    checkpoint,
};
