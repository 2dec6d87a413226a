//! Lists, regular and variable.

use super::{Context, Kind, Layout};
use crate::error::{Result, error};
use crate::plan::{Domain, Node, Route, RowSelection, Segments};
use crate::types::{Parameters, Storage};

/// Counts and places are int32, so one list holds no more than this. An array holds more.
pub(crate) const MAX_LIST_LENGTH: i64 = i32::MAX as i64;

#[derive(Clone)]
pub(crate) struct List {
    domain: Domain,
    size: Option<usize>,
    /// Without spans, the lists are packed: the content's domain descends from theirs.
    spans: Option<Spans>,
    content: Layout,
}

/// Lists as runs of a content that they need not cover, in any order.
#[derive(Clone)]
struct Spans {
    /// A domain above both the lists and the content, under whose positions the starts count, as int32. This keeps
    /// gathers row-local. Without it they are int64 positions in the whole content.
    within: Option<Domain>,
    starts: Node,
    counts: Node,
}

impl Layout {
    /// Lists of a content on the segments' inner domain. With a size they are regular, and all must have that count.
    pub fn packed_list(lists: &Segments, size: Option<usize>, content: Layout) -> Layout {
        debug_assert!(lists.inner() == content.domain(), "content on another domain than its lists' items");
        List { domain: lists.outer().clone(), size, spans: None, content }.into()
    }

    /// Lists of int32 `counts` items from int64 `starts`, which are positions in the whole content.
    pub fn spanned_list(starts: &Node, counts: &Node, size: Option<usize>, content: Layout) -> Layout {
        let spans = Spans { within: None, starts: starts.clone(), counts: counts.clone() };
        List { domain: counts.domain().clone(), size, spans: Some(spans), content }.into()
    }

    /// Marks lists of uint8 as strings, or as byte strings.
    pub fn into_text(self, utf8: bool) -> Result<Layout> {
        let [list, item] = if utf8 { ["string", "char"] } else { ["bytestring", "byte"] };
        let marked = |layout: Layout, name: &str| layout.with_parameters(&Parameters::one(Parameters::ARRAY, name));
        Ok(marked(self.map_raw_contents(|bytes| Ok(marked(bytes.clone(), item)))?, list))
    }
}

impl From<List> for Layout {
    fn from(list: List) -> Layout {
        Layout::new(&list.domain.clone(), Kind::List(list))
    }
}

impl List {
    /// Variable lists, one for each position of `outer`, of a content on that domain or a descendant.
    pub fn over(outer: &Domain, content: Layout) -> List {
        debug_assert!(outer.contains(content.domain()), "items that do not descend from their lists");
        List { domain: outer.clone(), size: None, spans: None, content }
    }

    /// A whole array as one variable list on [`Domain::unit`], so that per-list code serves axis 0 too.
    ///
    /// That makes it a single row, which is not cut into blocks: prefer [`Node::total`] and [`Node::take`].
    pub fn whole(cx: &Context, array: &Layout) -> Result<List> {
        let (unit, length) = (Domain::unit(), array.domain().length());
        let fits = length.le(&length.like(MAX_LIST_LENGTH));
        cx.require(&fits, &[&length], |culprit| {
            error!(Limit, "the array has {} items, and this works on at most {MAX_LIST_LENGTH}", culprit.details[0])
        })?;
        let counts = fits.select(&length, &length.like(0)).cast(Storage::I32);
        let spans = Spans { within: None, starts: Node::constant(&unit, 0i64), counts };
        let spans = (!unit.contains(array.domain())).then_some(spans);
        Ok(List { domain: unit, size: None, spans, content: array.clone() })
    }

    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The size of regular lists.
    pub fn size(&self) -> Option<usize> {
        self.size
    }

    /// The same lists, as regular ones or not. With a size, all must have that count.
    pub fn with_size(&self, size: Option<usize>) -> List {
        List { size, ..self.clone() }
    }

    /// The int32 length of each list.
    pub fn counts(&self) -> Node {
        match (self.size, &self.spans) {
            (Some(size), _) => Node::scalar(&self.domain, size as i32),
            (None, Some(spans)) => spans.counts.clone(),
            (None, None) => self.segments().counts(),
        }
    }

    /// The items of all lists in order, and nothing else, with the segments that say which list each is in.
    pub fn packed(&self) -> (Segments, Layout) {
        if self.spans.is_none() {
            return (self.segments(), self.content.clone());
        }
        let lists = Segments::with_counts(&self.counts());
        let content = self.items(&lists.local());
        (lists, content)
    }

    /// For each position of `places` (int32, on the lists' domain or a descendant), the item at that place in the
    /// list above it. Where a place is out of range, the item is arbitrary.
    pub fn items(&self, places: &Node) -> Layout {
        let (from, to) = (self.content.domain(), places.domain());
        self.content.take(&match &self.spans {
            None => Route::pick(from, &self.domain, places),
            Some(Spans { within: Some(within), starts, .. }) => {
                Route::pick(from, within, &starts.spread(to).add(places))
            }
            Some(Spans { starts, .. }) => Route::take(from, &starts.spread(to).add(&places.cast(Storage::I64))),
        })
    }

    /// The items on the inner domain of other segments that have the same outer domain and the same counts.
    pub fn items_on(&self, lists: &Segments) -> Layout {
        if self.spans.is_none() && self.segments() == *lists {
            self.content.clone()
        } else {
            self.items(&lists.local())
        }
    }

    /// A run of each list, sharing the content: `counts` items from place `first`. Both are int32 and in range.
    pub fn window(&self, first: &Node, counts: &Node, size: Option<usize>) -> List {
        let within = self.spans.as_ref().map_or(Some(self.domain.clone()), |spans| spans.within.clone());
        let starts = self.starts(within.as_ref());
        let spans = Spans { within, starts: starts.add(&first.cast(starts.storage())), counts: counts.clone() };
        List { size, spans: Some(spans), ..self.clone() }
    }

    /// The same lists where a mask is true, and empty ones elsewhere.
    pub fn emptied_unless(&self, kept: &Node) -> List {
        let none = Node::constant(&self.domain, 0);
        self.window(&none, &kept.select(&self.counts(), &none), None)
    }

    /// The content as it is held, which may have items that are in no list.
    pub fn raw_content(&self) -> &Layout {
        &self.content
    }

    /// The same lists over another content on the domain of [`List::raw_content`].
    pub fn with_raw_content(&self, content: Layout) -> Layout {
        debug_assert!(content.domain() == self.content.domain());
        List { content, ..self.clone() }.into()
    }

    /// Whether [`List::raw_content`] is the items of all lists in order.
    pub fn is_packed(&self) -> bool {
        self.spans.is_none()
    }

    /// Where each list starts among the content under its ancestor in `within` (int32), or among all of it (int64).
    pub fn starts(&self, within: Option<&Domain>) -> Node {
        let base = self.spans.as_ref().map_or(Some(&self.domain), |spans| spans.within.as_ref());
        let own = self.spans.as_ref().map_or(Node::constant(&self.domain, 0), |spans| spans.starts.clone());
        let Some(base) = base.filter(|&base| Some(base) != within) else { return own };
        let counts = Segments::new(base, self.content.domain()).counts();
        let before =
            within.map_or_else(|| counts.sum_before(), |within| Segments::new(within, base).sum_before(&counts));
        before.spread(&self.domain).add(&own.cast(before.storage()))
    }

    pub(super) fn take(&self, route: &Route) -> List {
        let base = self.spans.as_ref().map_or(Some(&self.domain), |spans| spans.within.as_ref());
        let within = base.and_then(|base| route.anchor(base));
        let (starts, counts) = (route.apply(&self.starts(within.as_ref())), route.apply(&self.counts()));
        List { domain: route.to().clone(), spans: Some(Spans { within, starts, counts }), ..self.clone() }
    }

    /// Lists that are runs of a whole content leave it as it is.
    pub(super) fn under(&self, rows: &mut RowSelection) -> List {
        let spans = self.spans.as_ref().map(|Spans { within, starts, counts }| Spans {
            within: within.as_ref().map(|within| rows.domain(within)),
            starts: rows.node(starts),
            counts: rows.node(counts),
        });
        let content = if self.is_row_local() { self.content.under(rows) } else { self.content.clone() };
        List { domain: rows.domain(&self.domain), size: self.size, spans, content }
    }

    /// As [`Layout::is_cheap_to_take`].
    pub(super) fn is_cheap_to_take(&self) -> bool {
        let is_content_cheap = || self.content.domain().is_addressable() && self.content.is_cheap_to_take();
        self.spans.iter().all(|spans| spans.starts.is_cheap_to_take() && spans.counts.is_cheap_to_take())
            && (!self.is_row_local() || is_content_cheap())
    }

    fn is_row_local(&self) -> bool {
        self.spans.as_ref().is_none_or(|spans| spans.within.is_some())
    }

    pub(super) fn plan_depth(&self) -> u32 {
        let own = self.spans.as_ref().map_or(0, |spans| spans.starts.depth().max(spans.counts.depth()));
        own.max(self.content.plan_depth())
    }

    fn segments(&self) -> Segments {
        Segments::new(&self.domain, self.content.domain())
    }
}
