//! A stage as a graph over positions inside a piece, and the order in which its nodes run.

mod build;
mod guess;
mod members;
mod node;
mod schedule;

pub use self::guess::with_indexes_in_range;
pub use self::members::{Lookup, Lookups, Members, TUPLE_LANES, Walk};
pub use self::node::{Graph, Map, Node, NodeId, Sink, Whole, Work, generates};
pub use self::schedule::{Group, Schedule};
