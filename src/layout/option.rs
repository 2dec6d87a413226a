//! Items that may be missing.

use super::{Kind, Layout};
use crate::plan::{Domain, Node, Route};
use crate::types::Parameters;

/// Its content is never an option or a union: the constructor folds those in.
#[derive(Clone)]
pub(crate) struct Optional {
    present: Node,
    /// On the domain of `present`, or on its projection.
    content: Layout,
}

impl Layout {
    /// Items that are missing where `present` is false. The content has an item for every position, or only for
    /// those in [`Domain::projection`] of `present`.
    pub fn option(present: &Node, content: Layout) -> Layout {
        Layout::option_with(present, content, &Parameters::default())
    }

    /// The same items with an option type.
    pub fn optional(&self) -> Layout {
        Layout::option(&Node::constant(self.domain(), true), self.clone())
    }

    /// Whether each item is there: true for all, unless this is an option or a union of options.
    pub fn present(&self) -> Node {
        let everywhere = Node::constant(self.domain(), true);
        match self.kind() {
            Kind::Option(option) => option.present.clone(),
            Kind::Union(union) => (0..union.len())
                .fold(everywhere, |present, tag| present.and(&union.is(tag).not().or(&union.aligned(tag).present()))),
            _ => everywhere,
        }
    }

    /// Items that are all missing, of type `?unknown`.
    pub fn missing(domain: &Domain) -> Layout {
        Layout::option(&Node::constant(domain, false), Layout::unknown(domain))
    }

    pub fn is_option(&self) -> bool {
        matches!(self.kind(), Kind::Option(_))
    }

    /// [`Optional::aligned`] for an option, and any other layout as it is.
    pub fn without_option(&self) -> Layout {
        if let Kind::Option(option) = self.kind() { option.aligned() } else { self.clone() }
    }

    /// The items on the projection of a mask, without an option type: any that are missing there are arbitrary.
    pub fn present_at(&self, mask: &Node) -> Layout {
        match self.kind() {
            Kind::Option(option) if option.present == *mask => option.project(),
            _ => self.without_option().projected(mask),
        }
    }

    /// [`Layout::option`] with parameters.
    pub fn option_with(present: &Node, content: Layout, parameters: &Parameters) -> Layout {
        let domain = present.domain();
        debug_assert!(content.domain() == domain || *content.domain() == Domain::projection(present));
        if !matches!(content.kind(), Kind::Option(_) | Kind::Union(_)) {
            return Layout::new(domain, Kind::Option(Optional { present: present.clone(), content }))
                .with_parameters(parameters);
        }
        let content = content.unprojected(domain);
        let parameters = content.parameters().overlaid(parameters);
        match content.kind() {
            Kind::Union(union) => union.masked(present).with_parameters(&parameters),
            Kind::Option(inner) => Layout::option_with(&present.and(&inner.present), inner.aligned(), &parameters),
            _ => unreachable!("taking keeps the kind"),
        }
    }

    /// Items on `domain` or on a filter of it, with an item for every position: an arbitrary one where filtered out.
    pub fn unprojected(&self, domain: &Domain) -> Layout {
        self.take(&Route::pick(self.domain(), domain, &Node::constant(domain, 0)))
    }

    /// Items on the mask's domain or already on its projection, with only those where it is true.
    pub fn projected(&self, mask: &Node) -> Layout {
        self.take(&Route::spread(self.domain(), &Domain::projection(mask)))
    }
}

impl Optional {
    pub fn present(&self) -> &Node {
        &self.present
    }

    /// An item for every position, arbitrary where it is missing. Numbers compute through the mask this way.
    pub fn aligned(&self) -> Layout {
        self.content.unprojected(self.present.domain())
    }

    /// Only the items that are there, on [`Domain::projection`] of [`Optional::present`].
    pub fn project(&self) -> Layout {
        self.content.projected(&self.present)
    }

    /// The content as it is held: aligned or projected.
    pub fn raw_content(&self) -> &Layout {
        &self.content
    }

    /// Another content, aligned or projected, that is missing in the same places.
    pub fn around(&self, content: Layout, parameters: &Parameters) -> Layout {
        Layout::option_with(&self.present, content, parameters)
    }

    pub(super) fn plan_depth(&self) -> u32 {
        self.present.depth().max(self.content.plan_depth())
    }
}
