//! The lazy plan: nodes on domains, how they are cut into stages, and how those run on a device.
//!
//! Recording is O(1) in the data. Nodes and domains are immutable, and equal when their structure is.

mod arithmetic;
mod cache;
mod check;
mod cost;
mod derivative;
mod domain;
mod execute;
mod explain;
mod gather;
mod gathered;
mod keep;
mod key;
mod lower;
mod node;
mod rerecord;
mod rewrite;
mod route;
mod run;
mod schedule;
mod segments;
mod select_rows;
mod source;
mod unmask;
mod walk;
mod whole;

pub(crate) use check::{Check, Checks, Culprit};
pub(crate) use derivative::{Derivatives, Trace, checkpoint};
pub(crate) use domain::Domain;
pub(crate) use execute::{Wanted, evaluate, length, preload, read};
pub use explain::Explain;
pub(crate) use gawky_kernels::{Binary, Extreme, Fold, HostBuffer, Scalar, Unary};
pub(crate) use node::Node;
pub(crate) use route::Route;
pub(crate) use segments::Segments;
pub(crate) use select_rows::RowSelection;
pub(crate) use source::{Prefetch, Source};
