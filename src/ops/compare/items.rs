//! Whether whole items match, however deep they are.

use super::Rules;
use crate::layout::{Kind, Layout, List, Union};
use crate::ops::strings::MAX_UNROLLED_LENGTH;
use crate::plan::{Domain, Fold, Node, Segments};
use crate::types::Family;

/// Whether the items of two layouts on one domain have equal values. A missing item equals only a missing one.
pub(in crate::ops) fn same_values(a: &Layout, b: &Layout) -> Node {
    let rules =
        Rules { tolerance: None, equal_nan: false, dtype_exact: false, check_parameters: false, check_regular: false };
    let [a, b] = [a, b].map(|side| if a.is_option() || b.is_option() { side.optional() } else { side.clone() });
    rules.items_match(&a, &b).unwrap_or_else(|| Node::constant(a.domain(), false))
}

impl Rules {
    /// For layouts on one domain. `None` if their types differ, so that they would not match even with no items.
    pub(super) fn items_match(&self, a: &Layout, b: &Layout) -> Option<Node> {
        let everywhere = Node::constant(a.domain(), true);
        match (a.kind(), b.kind()) {
            (Kind::Union(union), _) => Some(self.members_match(union, |member, here| (member, b.projected(here)))),
            (_, Kind::Union(union)) => Some(self.members_match(union, |member, here| (a.projected(here), member))),
            _ if self.check_parameters && a.parameters() != b.parameters() => None,
            (Kind::Unknown, Kind::Unknown) => Some(everywhere),
            (Kind::Leaf(a), Kind::Leaf(b)) => {
                let family = a.dtype().family();
                let is_loose = !self.dtype_exact && family < Family::Timedelta && family == b.dtype().family();
                (is_loose || a.dtype() == b.dtype()).then(|| self.numbers_match(a, b))?
            }
            (Kind::List(a), Kind::List(b)) => self.lists_match(a, b),
            (Kind::Option(_), Kind::Option(_)) => {
                let both = a.present().and(&b.present());
                let contents = self.items_match(&a.present_at(&both), &b.present_at(&both))?;
                Some(a.present().equal(&b.present()).and(&all_within(a.domain(), &contents)))
            }
            (Kind::Record(a), Kind::Record(b)) if a.has_fields_of(b) => (0..a.len())
                .try_fold(everywhere, |all, place| {
                    Some(all.and(&self.items_match(&a.field(place), &b.field(b.place_of(&a.name(place))?))?))
                }),
            _ => None,
        }
    }

    fn lists_match(&self, a: &List, b: &List) -> Option<Node> {
        if a.size() != b.size() && (self.check_regular || a.size().and(b.size()).is_some()) {
            return None;
        }
        let (counts, same_length) = (a.counts(), a.counts().equal(&b.counts()));
        let known = counts.known().or(b.counts().known()).map(|count| count.as_int() as usize);
        if let Some(count @ 1..=MAX_UNROLLED_LENGTH) = known
            && [a, b].iter().all(|list| matches!(list.raw_content().kind(), Kind::Leaf(_)))
        {
            let mut places = (0..count).map(|place| counts.like(place as i64));
            return places.try_fold(same_length, |all, place| {
                Some(all.and(&self.items_match(&a.items(&place), &b.items(&place))?))
            });
        }
        let compared = Segments::with_counts(&same_length.select(&counts, &counts.like(0)));
        let items = self.items_match(&a.items_on(&compared), &b.items_on(&compared))?;
        Some(same_length.and(&all_within(a.domain(), &items)))
    }

    /// Only the members that items have count. `pair` puts one beside the other side's items at the same places.
    fn members_match(&self, union: &Union, pair: impl Fn(Layout, &Node) -> (Layout, Layout)) -> Node {
        let domain = union.tags().domain();
        (0..union.len()).fold(Node::constant(domain, true), |all, tag| {
            let (a, b) = pair(union.project(tag), &union.is(tag));
            all.and(&self.items_match(&a, &b).map_or(union.is(tag).not(), |items| all_within(domain, &items)))
        })
    }
}

fn all_within(outer: &Domain, matches: &Node) -> Node {
    Segments::new(outer, matches.domain()).reduce(Fold::Min, matches)
}
