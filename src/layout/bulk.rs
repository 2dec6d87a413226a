//! How large a layout's type is. Everything that walks a layout recurses, and visits a shared content each time.

use super::{Kind, Layout};
use crate::error::{Result, fail};

/// Above what may be read, so that operations have room to add levels.
const MAX_RESULT_DEPTH: u32 = 128;
const MAX_NODES: u32 = 1 << 20;

#[derive(Clone, Copy, Default)]
pub(super) struct Bulk {
    /// Lists and records. Options and unions cannot pile up between them.
    levels: u32,
    nodes: u32,
}

impl Bulk {
    pub fn of(kind: &Kind) -> Bulk {
        let (below, level) = match kind {
            Kind::Unknown | Kind::Leaf(_) => (Bulk::default(), 0),
            Kind::List(list) => (list.raw_content().bulk, 1),
            Kind::Option(option) => (option.raw_content().bulk, 0),
            Kind::Record(record) => (record.fields_bulk, 1),
            Kind::Union(union) => (Bulk::of_all(union.raw_members()), 0),
        };
        Bulk { levels: below.levels + level, nodes: below.nodes.saturating_add(1) }
    }

    /// Of fields with a new one, perhaps in place of an old one. `None` if only the other fields can tell.
    pub fn replacing(self, old: Option<&Layout>, new: &Layout) -> Option<Bulk> {
        let (old, new) = (old.map_or(Bulk::default(), |old| old.bulk), new.bulk);
        let nodes = (self.nodes - old.nodes).saturating_add(new.nodes);
        (old.levels < self.levels || old.levels <= new.levels)
            .then(|| Bulk { levels: self.levels.max(new.levels), nodes })
    }

    pub fn of_all(layouts: &[Layout]) -> Bulk {
        layouts.iter().fold(Bulk::default(), |all, next| Bulk {
            levels: all.levels.max(next.bulk.levels),
            nodes: all.nodes.saturating_add(next.bulk.nodes),
        })
    }
}

impl Layout {
    /// Refuses a type that a loop has made too deep for the stack, or has doubled again and again.
    pub fn check_bulk(&self) -> Result<()> {
        if self.bulk.levels > MAX_RESULT_DEPTH {
            fail!(Limit, "the result would have lists and records nested more than {MAX_RESULT_DEPTH} deep");
        }
        if self.bulk.nodes > MAX_NODES {
            fail!(Limit, "the result's type would have more than {MAX_NODES} parts");
        }
        Ok(())
    }
}
