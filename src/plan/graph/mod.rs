//! The graph that operations record: nodes on domains, with their checks and derivatives.
//!
//! Recording is O(1) in the data. Nodes and domains are immutable, and equal when their structure is.

mod arithmetic;
mod check;
mod derivative;
pub(super) mod domain;
mod gather;
mod gathered;
pub(super) mod key;
pub(super) mod node;
pub(super) mod rerecord;
mod route;
mod segments;
mod select_rows;
mod source;
pub(super) mod walk;
mod wanted;
mod whole;

pub(crate) use check::{Check, Checks, Culprit};
pub(crate) use derivative::{Derivatives, Trace, checkpoint};
pub(crate) use domain::Domain;
pub(crate) use node::Node;
pub(crate) use route::Route;
pub(crate) use segments::Segments;
pub(crate) use select_rows::RowSelection;
pub(crate) use source::{Prefetch, Source};
pub(crate) use wanted::Wanted;
