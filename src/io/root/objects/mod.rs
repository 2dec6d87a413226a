//! C++ objects as ROOT serialises them: in the baskets of a TTree, and in an RNTuple's streamer fields.
//!
//! `streamers` reads what the file says of its classes, and from that `types` gives each type a `shape`. `values`
//! turns bytes of a shape into buffers, and `form` describes those.

mod form;
mod number;
mod shape;
mod streamers;
mod types;
mod values;

pub(super) use self::form::Nodes;
pub(super) use self::number::{Number, brackets};
pub(super) use self::shape::{Counter, Extent, Header, Member, Object, Shape};
pub(super) use self::streamers::{ElementKind, Streamers, Version};
pub(super) use self::types::{MAX_DEPTH, Types};
pub(super) use self::values::{Totals, Values};
