//! Equality of strings.

use crate::layout::{Kind, Layout};
use crate::plan::{Fold, Node, Segments};

/// Whether strings or byte strings on one domain have the same bytes.
pub(in crate::ops) fn equal(a: &Layout, b: &Layout) -> Node {
    let (Kind::List(a), Kind::List(b)) = (a.kind(), b.kind()) else { unreachable!("strings are lists") };
    let (counts, same_length) = (a.counts(), a.counts().equal(&b.counts()));
    let compared = Segments::with_counts(&same_length.select(&counts, &counts.like(0)));
    let [a, b] = [a, b].map(|list| list.items_on(&compared).numbers().expect("strings hold bytes").values().clone());
    same_length.and(&compared.reduce(Fold::Min, &a.equal(&b)))
}
