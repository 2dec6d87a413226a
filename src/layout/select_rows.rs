//! Taking a few rows of a layout that is yet to be computed, without computing the others.

use std::sync::Arc;

use super::{Categories, Kind, Layout};
use crate::plan::{Node, Route, RowSelection};

impl Layout {
    /// The rows that a route begins by taking, and the rest of the route, if that spares any work. Records leave this
    /// to each field that is asked for.
    pub(super) fn only_rows_of(&self, route: &Route) -> Option<(Layout, Route)> {
        let (index, rest) =
            route.split_take().filter(|_| !self.is_stored() && !matches!(self.kind(), Kind::Record(_)))?;
        let mut rows = RowSelection::new(self.domain(), index)?;
        (!self.is_cheap_to_take()).then(|| (self.under(&mut rows), rest))
    }

    /// Whether a plain [take](Layout::take) already computes only what it gives.
    pub(super) fn is_cheap_to_take(&self) -> bool {
        let are_contents_cheap =
            |domain| self.raw_contents().iter().all(|content| content.domain() == domain && content.is_cheap_to_take());
        self.is_stored()
            || match self.kind() {
                Kind::Unknown => true,
                Kind::Leaf(leaf) => leaf.parts().all(Node::is_cheap_to_take),
                Kind::List(list) => list.is_cheap_to_take(),
                Kind::Option(option) => option.present().is_cheap_to_take() && are_contents_cheap(self.domain()),
                Kind::Record(_) => are_contents_cheap(self.domain()),
                Kind::Union(union) => union.tags().is_cheap_to_take() && are_contents_cheap(self.domain()),
            }
    }

    /// Its items under some rows of the top of its tree.
    pub(super) fn under(&self, rows: &mut RowSelection) -> Layout {
        let selected = match self.kind() {
            Kind::Unknown => Layout::unknown(&rows.domain(self.domain())),
            Kind::Leaf(leaf) => {
                let (values, imaginary) = (rows.node(leaf.values()), leaf.imaginary().map(|part| rows.node(part)));
                Layout::typed_leaf(leaf.dtype(), values, imaginary)
            }
            Kind::List(list) => list.under(rows).into(),
            Kind::Option(option) => Layout::option(&rows.node(option.present()), option.raw_content().under(rows)),
            Kind::Record(record) => {
                let fields = record.fields().map(|field| field.under(rows)).collect();
                Layout::record(&rows.domain(self.domain()), record.names().clone(), fields)
            }
            Kind::Union(union) => {
                let members = union.raw_members().iter().map(|member| member.under(rows)).collect();
                Layout::unmerged_union(&rows.node(union.tags()), members)
            }
        };
        let categories = self.categories().map(|old| Categories { index: rows.node(&old.index), ..old.clone() });
        Layout { categories: categories.map(Arc::new), ..selected.with_parameters(self.parameters()) }
    }
}
