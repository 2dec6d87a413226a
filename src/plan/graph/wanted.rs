//! What an evaluation is asked for.

use super::node::Op;
use super::{Domain, Node, Source};

#[derive(Clone)]
pub(crate) enum Wanted {
    Elements(Node),
    /// A [`Source::length`].
    Length(Domain),
    /// Given back as it is, even if it is not loaded.
    Kept(Source),
}

impl Wanted {
    /// The source that answers it, if nothing need be computed.
    pub fn source(&self) -> Option<&Source> {
        match self {
            Wanted::Kept(source) => Some(source),
            Wanted::Elements(node) => {
                if let Op::Source(source) = node.op() {
                    Some(source)
                } else {
                    None
                }
            }
            Wanted::Length(_) => None,
        }
    }
}
