//! Layouts: trees of nodes, seen by operations as six kinds however they are stored.
//!
//! Everything here only records nodes, so it is O(1) in the array's length.
//!
//! What lies under a missing item, or outside every list, is arbitrary. So code that makes checks or new lists goes
//! down through [`List::packed`], [`Optional::project`] and [`Union::project`], which reach only real items.
//! [`Layout::map_contents`] does that.

mod axis;
mod broadcast;
mod bulk;
mod context;
mod decode;
mod dump;
mod encoded;
mod export;
mod host;
mod import;
mod leaf;
mod list;
mod merge;
mod option;
mod promote;
mod record;
mod select_rows;
mod take;
mod union;
mod unreadable;

use std::sync::Arc;

pub(crate) use axis::too_shallow;
pub(crate) use broadcast::{Broadcaster, Level, Missing, Visit};
pub(crate) use context::Context;
pub(crate) use encoded::Encoded;
pub(crate) use export::Packing;
pub(crate) use host::{Host, Item};
pub(crate) use import::{Fetch, Import};
pub(crate) use leaf::Leaf;
pub(crate) use list::{List, MAX_LIST_LENGTH};
pub(crate) use option::Optional;
pub(crate) use promote::NOT_A_TIME;
pub(crate) use record::Record;
pub(crate) use union::Union;

use self::bulk::Bulk;
use crate::error::Result;
use crate::plan::{Domain, Node, Source};
use crate::types::{Parameters, Type, TypeKind};

/// One item for each position of a domain. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Layout {
    domain: Domain,
    kind: Arc<Kind>,
    parameters: Parameters,
    categories: Option<Arc<Categories>>,
    /// The buffers that it was decoded from, for as long as it is untouched.
    encoded: Option<Arc<Encoded<Source>>>,
    plan_depth: u32,
    bulk: Bulk,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// No item is reachable.
    Unknown,
    Leaf(Leaf),
    List(List),
    Option(Optional),
    Record(Record),
    Union(Union),
}

/// What makes a layout categorical: its items are `values[index]`. Taking keeps this, and rebuilding drops it.
#[derive(Clone)]
pub(crate) struct Categories {
    /// int64.
    pub index: Node,
    pub values: Layout,
}

impl Layout {
    fn new(domain: &Domain, kind: Kind) -> Layout {
        let plan_depth = match &kind {
            Kind::Unknown => 0,
            Kind::Leaf(leaf) => leaf.parts().map(Node::depth).max().unwrap_or(0),
            Kind::List(list) => list.plan_depth(),
            Kind::Option(option) => option.plan_depth(),
            Kind::Record(record) => record.plan_depth(),
            Kind::Union(union) => union.plan_depth(),
        };
        Layout {
            plan_depth: plan_depth.max(domain.depth()),
            bulk: Bulk::of(&kind),
            domain: domain.clone(),
            kind: Arc::new(kind),
            parameters: Parameters::default(),
            categories: None,
            encoded: None,
        }
    }

    pub fn unknown(domain: &Domain) -> Layout {
        Layout::new(domain, Kind::Unknown)
    }

    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    pub fn with_parameters(mut self, parameters: &Parameters) -> Layout {
        if !self.parameters.is_identical(parameters) {
            (self.parameters, self.encoded) = (parameters.clone(), None);
        }
        self
    }

    pub fn categories(&self) -> Option<&Categories> {
        self.categories.as_deref()
    }

    /// Whether its items, missing or not, are categorical.
    pub fn has_categories(&self) -> bool {
        self.categories().is_some() || self.is_option() && self.raw_contents()[0].categories().is_some()
    }

    /// Whether it is a string or a byte string: a list, but one that most operations treat as a leaf.
    pub fn is_text(&self) -> bool {
        self.parameters.is_text() && matches!(self.kind(), Kind::List(_))
    }

    /// The longest chain of nodes that it is computed through.
    pub fn plan_depth(&self) -> u32 {
        self.plan_depth
    }

    /// Whether all of it is in buffers, loaded or not, so that evaluating it computes nothing.
    pub fn is_stored(&self) -> bool {
        self.encoded.is_some()
    }

    /// The type of one item.
    pub fn item_type(&self) -> Type {
        let boxed = |content: &Layout| Box::new(content.item_type());
        let all = |contents: &[Layout]| contents.iter().map(Layout::item_type).collect();
        let kind = match self.kind() {
            Kind::Unknown => TypeKind::Unknown,
            Kind::Leaf(leaf) => TypeKind::Leaf(leaf.dtype()),
            Kind::List(list) => TypeKind::List { size: list.size(), item: boxed(list.raw_content()) },
            Kind::Option(option) => TypeKind::Option(boxed(option.raw_content())),
            Kind::Record(record) => {
                TypeKind::Record { names: record.names().clone(), fields: all(record.raw_fields()) }
            }
            Kind::Union(union) => TypeKind::Union(all(union.raw_members())),
        };
        let parameters = match self.categories {
            Some(_) => self.parameters.with(Parameters::CATEGORICAL, true),
            None => self.parameters.clone(),
        };
        Type { kind, parameters }
    }

    /// The layouts directly below, as they are held: only their types are meaningful.
    pub fn raw_contents(&self) -> &[Layout] {
        match self.kind() {
            Kind::Unknown | Kind::Leaf(_) => &[],
            Kind::List(list) => std::slice::from_ref(list.raw_content()),
            Kind::Option(option) => std::slice::from_ref(option.raw_content()),
            Kind::Record(record) => record.raw_fields(),
            Kind::Union(union) => union.raw_members(),
        }
    }

    /// The same one at a time, so that looking at a wide record's first fields takes constant time.
    pub fn each_raw_content(&self) -> impl Iterator<Item = &Layout> {
        (0..).map_while(|place| match self.kind() {
            Kind::Record(record) => (place < record.len()).then(|| record.raw_field(place)),
            _ => self.raw_contents().get(place),
        })
    }

    /// The same node, with its parameters, over changed contents. `change` sees only real items, and gives a layout
    /// on the domain that it was given.
    pub fn map_contents(&self, mut change: impl FnMut(&Layout) -> Result<Layout>) -> Result<Layout> {
        Ok(match self.kind() {
            Kind::Unknown | Kind::Leaf(_) => self.clone(),
            Kind::List(list) => {
                let (lists, content) = list.packed();
                Layout::packed_list(&lists, list.size(), change(&content)?).with_parameters(&self.parameters)
            }
            Kind::Option(option) => option.around(change(&option.project())?, &self.parameters),
            Kind::Record(record) => {
                let fields = record.fields().map(|field| change(&field)).collect::<Result<_>>()?;
                Layout::record(&self.domain, record.names().clone(), fields).with_parameters(&self.parameters)
            }
            Kind::Union(union) => {
                let members = union.projections().map(|member| change(&member)).collect::<Result<_>>()?;
                Layout::union(union.tags(), members, &self.parameters)?
            }
        })
    }

    /// Like [`Layout::map_contents`], but it moves no data: `change` sees contents as they are held, arbitrary items
    /// included. It is for changes that make no check and no list, such as picking a field or casting.
    pub fn map_raw_contents(&self, mut change: impl FnMut(&Layout) -> Result<Layout>) -> Result<Layout> {
        Ok(match self.kind() {
            Kind::Unknown | Kind::Leaf(_) => self.clone(),
            Kind::List(list) => list.with_raw_content(change(list.raw_content())?).with_parameters(&self.parameters),
            Kind::Option(option) => option.around(change(option.raw_content())?, &self.parameters),
            Kind::Record(record) => {
                let fields = record.raw_fields().iter().map(change).collect::<Result<_>>()?;
                record.with_raw_fields(record.names().clone(), fields).with_parameters(&self.parameters)
            }
            Kind::Union(union) => {
                let members = union.raw_members().iter().map(change).collect::<Result<_>>()?;
                Layout::union(union.tags(), members, &self.parameters)?
            }
        })
    }
}
