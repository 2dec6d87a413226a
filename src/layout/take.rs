//! Selecting, repeating and reordering items.

use std::sync::Arc;

use super::{Categories, Kind, Layout};
use crate::plan::{Node, Route};
use crate::types::Storage;

impl Layout {
    /// The items that a route from this layout's domain leads to. The type is kept, and nothing below a list or a
    /// record is touched until it is asked for.
    pub fn take(&self, route: &Route) -> Layout {
        if route.is_identity() {
            return self.clone();
        }
        if let Some((rows, rest)) = self.only_rows_of(route) {
            return rows.take(&rest);
        }
        let taken = match self.kind() {
            Kind::Unknown => Layout::unknown(route.to()),
            Kind::Leaf(leaf) => leaf.map_parts(|part| route.apply(part)),
            Kind::List(list) => list.take(route).into(),
            Kind::Option(option) => Layout::option(&route.apply(option.present()), option.aligned().take(route)),
            Kind::Record(record) => Layout::new(route.to(), Kind::Record(record.take(route))),
            Kind::Union(union) => Layout::new(route.to(), Kind::Union(union.take(route))),
        };
        let categories = self.categories().map(|old| Categories { index: route.apply(&old.index), ..old.clone() });
        Layout { categories: categories.map(Arc::new), ..taken.with_parameters(self.parameters()) }
    }

    /// The items at int32 or int64 positions of the whole layout.
    pub fn take_at(&self, index: &Node) -> Layout {
        self.take(&Route::take(self.domain(), index))
    }

    /// The items `values[index]`, as a categorical layout. The values are not an option.
    pub fn categorical(index: &Node, values: Layout) -> Layout {
        let index = index.cast(Storage::I64);
        values.take_at(&index).with_categories(Some(Categories { index, values }))
    }

    pub fn with_categories(self, categories: Option<Categories>) -> Layout {
        Layout { categories: categories.map(Arc::new), encoded: None, ..self }
    }
}
