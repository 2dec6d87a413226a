//! Items of several types.

use super::{Kind, Layout};
use crate::plan::{Node, Route};
use crate::types::Storage;

#[derive(Clone)]
pub(crate) struct Union {
    /// int32.
    tags: Node,
    /// Each on the domain of the tags, or on the projection of its own tag.
    members: Vec<Layout>,
}

impl Layout {
    /// A union whose members are known to be valid ones: none is a union, and no two would merge.
    pub fn unmerged_union(tags: &Node, members: Vec<Layout>) -> Layout {
        debug_assert_eq!(tags.storage(), Storage::I32);
        Layout::new(tags.domain(), Kind::Union(Union { tags: tags.clone(), members }))
    }
}

impl Union {
    pub fn has_tag(tags: &Node, tag: usize) -> Node {
        tags.equal(&tags.like(tag as i64))
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn tags(&self) -> &Node {
        &self.tags
    }

    pub fn is(&self, tag: usize) -> Node {
        Union::has_tag(&self.tags, tag)
    }

    /// An item of one member for every position, arbitrary where the tag is another.
    pub fn aligned(&self, tag: usize) -> Layout {
        self.members[tag].unprojected(self.tags.domain())
    }

    /// Only the items with one tag, on the projection of [`Union::is`].
    pub fn project(&self, tag: usize) -> Layout {
        self.members[tag].projected(&self.is(tag))
    }

    /// One member's items on the projection of any mask, arbitrary where the tag is another.
    pub fn member_at(&self, tag: usize, mask: &Node) -> Layout {
        if self.is(tag) == *mask { self.project(tag) } else { self.aligned(tag).projected(mask) }
    }

    pub fn projections(&self) -> impl ExactSizeIterator<Item = Layout> {
        (0..self.len()).map(|tag| self.project(tag))
    }

    /// The members as they are held: aligned or projected.
    pub fn raw_members(&self) -> &[Layout] {
        &self.members
    }

    /// An option of a union is a union of options. Missing items get the first tag, since theirs are arbitrary.
    pub(super) fn masked(&self, present: &Node) -> Layout {
        let members = (0..self.len()).map(|tag| Layout::option(present, self.aligned(tag))).collect();
        Layout::unmerged_union(&present.select(&self.tags, &self.tags.like(0)), members)
    }

    pub(super) fn take(&self, route: &Route) -> Union {
        Union {
            tags: route.apply(&self.tags),
            members: (0..self.len()).map(|tag| self.aligned(tag).take(route)).collect(),
        }
    }

    pub(super) fn plan_depth(&self) -> u32 {
        self.members.iter().map(Layout::plan_depth).fold(self.tags.depth(), u32::max)
    }
}
