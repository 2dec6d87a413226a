//! Strings as lists of bytes on the device, with the steps that string operations are built from.

use crate::error::{Result, error};
use crate::layout::{Context, Kind, Layout, List, MAX_LIST_LENGTH};
use crate::plan::{Domain, Fold, Node, Route, Segments};
use crate::types::{DType, Parameters, Storage};

/// Up to so many comparisons at each place are made in straight-line code, which is faster than a loop there.
pub(in crate::ops) const MAX_UNROLLED_LENGTH: usize = 12;

#[derive(Clone)]
pub(super) struct Text {
    pub list: List,
    pub utf8: bool,
}

/// The characters of strings; for byte strings, their bytes.
pub(super) struct Characters {
    pub lists: Segments,
    /// The int32 place of each one's first byte in its string.
    pub starts: Node,
    pub widths: Node,
}

impl Text {
    pub fn of(layout: &Layout) -> Option<Text> {
        let utf8 = layout.parameters().text(Parameters::ARRAY) == Some("string");
        match layout.kind() {
            Kind::List(list) if layout.is_text() => Some(Text { list: list.with_size(None), utf8 }),
            _ => None,
        }
    }

    /// The same bytes at every position.
    pub fn literal(domain: &Domain, bytes: &[u8], utf8: bool) -> Result<Text> {
        let content = Layout::from_host(DType::UInt8, bytes.to_vec().into());
        let counts = Node::scalar(domain, byte_count(bytes)?);
        Text::marked(Layout::spanned_list(&Node::constant(domain, 0i64), &counts, None, content), utf8)
    }

    pub fn packed(lists: &Segments, bytes: Node, utf8: bool) -> Result<Text> {
        Text::marked(Layout::packed_list(lists, None, Layout::leaf(bytes)), utf8)
    }

    fn marked(lists: Layout, utf8: bool) -> Result<Text> {
        Ok(Text::of(&lists.into_text(utf8)?).expect("it was just marked as text"))
    }

    pub fn layout(&self) -> Result<Layout> {
        Layout::from(self.list.clone()).into_text(self.utf8)
    }

    pub fn domain(&self) -> &Domain {
        self.list.domain()
    }

    /// Each string for every position under it.
    pub fn spread(&self, to: &Domain) -> Result<Text> {
        Text::marked(self.layout()?.take(&Route::spread(self.domain(), to)), self.utf8)
    }

    /// The int32 number of bytes in each.
    pub fn sizes(&self) -> Node {
        self.list.counts()
    }

    pub fn bytes(&self) -> (Segments, Node) {
        let (lists, content) = self.list.packed();
        (lists, values(&content))
    }

    /// The byte at each int32 place, in the string above it.
    pub fn byte_at(&self, places: &Node) -> Node {
        values(&self.list.items(places))
    }

    pub fn characters(&self) -> Characters {
        let (lists, bytes) = self.bytes();
        if !self.utf8 {
            return Characters { starts: lists.local(), widths: Node::constant(lists.inner(), 1), lists };
        }
        let bytes = bytes.cast(Storage::I32);
        let firsts = Domain::filter(&self.starts_character(&bytes));
        let starts = lists.local().spread(&firsts);
        let widths = self.widths(&bytes.spread(&firsts), &starts);
        Characters { lists: Segments::new(lists.outer(), &firsts), starts, widths }
    }

    /// Whether each int32 byte is the first of a character.
    pub fn starts_character(&self, bytes: &Node) -> Node {
        if !self.utf8 {
            return Node::constant(bytes.domain(), true);
        }
        bytes.and(&bytes.like(0xC0)).not_equal(&bytes.like(0x80))
    }

    /// The number of bytes in the characters that have these int32 first bytes and places.
    pub fn widths(&self, firsts: &Node, starts: &Node) -> Node {
        if !self.utf8 {
            return firsts.like(1);
        }
        let longer = |width: Node, least| width.add(&firsts.ge(&firsts.like(least)).cast(Storage::I32));
        let widths = [0xC0, 0xE0, 0xF0].into_iter().fold(firsts.like(1), longer);
        // Broken UTF-8 may promise more bytes than the string has.
        widths.minimum(&self.sizes().spread(starts.domain()).sub(starts))
    }

    /// The int32 place of the byte at which character number `place` starts, for places from 0 to the length.
    pub fn byte_place(&self, characters: &Characters, place: &Node) -> Node {
        if !self.utf8 {
            return place.clone();
        }
        place.lt(&characters.lists.counts()).select(&characters.starts.pick(self.domain(), place), &self.sizes())
    }

    /// The bytes from `start` to `stop`, which are int32 and in order.
    pub fn between(&self, start: &Node, stop: &Node) -> Text {
        Text { list: self.list.window(start, &stop.sub(start), None), ..*self }
    }

    /// Each string several times over. The counts are int64, and a negative one is 0.
    pub fn repeated(&self, cx: &Context, times: &Node) -> Result<Text> {
        let times = times.max_int(0).minimum(&times.like(MAX_LIST_LENGTH + 1));
        let lists = sized(cx, &self.sizes().cast(Storage::I64).mul(&times))?;
        Text::packed(&lists, self.byte_at(&lists.local().modulo(&self.sizes().spread(lists.inner()))), self.utf8)
    }

    /// The strings at each position, end to end.
    pub fn joined(cx: &Context, parts: &[Text]) -> Result<Text> {
        let sizes = parts.iter().map(|part| part.sizes().cast(Storage::I64));
        let lists = sized(cx, &sizes.reduce(|all, size| all.add(&size)).expect("there is a part"))?;
        let mut place = lists.local();
        let mut bytes = parts[0].byte_at(&place);
        for (before, part) in parts.iter().zip(&parts[1..]) {
            place = place.sub(&before.sizes().spread(lists.inner()));
            bytes = place.ge(&place.like(0)).select(&part.byte_at(&place), &bytes);
        }
        Text::packed(&lists, bytes, parts[0].utf8)
    }

    /// Whether `needle` is at each int32 place, which is on the strings' domain or below it.
    pub fn has_at(&self, places: &Node, needle: &[u8]) -> Result<Node> {
        let room = self.sizes().spread(places.domain()).sub(&Node::scalar(places.domain(), byte_count(needle)?));
        let fits = places.ge(&places.like(0)).and(&places.le(&room));
        if needle.len() <= MAX_UNROLLED_LENGTH {
            let is_same = |(step, &byte): (i64, &u8)| {
                self.byte_at(&places.add(&places.like(step))).equal(&Node::scalar(places.domain(), byte))
            };
            return Ok((0..).zip(needle).map(is_same).fold(fits, |all, same| all.and(&same)));
        }
        let (steps, wanted) = Text::literal(places.domain(), needle, false)?.bytes();
        let found = self.byte_at(&places.spread(steps.inner()).add(&steps.local()));
        Ok(fits.and(&steps.reduce(Fold::Min, &found.equal(&wanted))))
    }
}

fn byte_count(bytes: &[u8]) -> Result<i32> {
    i32::try_from(bytes.len()).map_err(|_| too_long())
}

fn values(bytes: &Layout) -> Node {
    bytes.numbers().expect("strings hold bytes").values().clone()
}

pub(super) fn too_long() -> crate::Error {
    error!(Limit, "a string cannot have over {MAX_LIST_LENGTH} bytes")
}

/// Lists with int64 counts, which must fit.
pub(super) fn sized(cx: &Context, sizes: &Node) -> Result<Segments> {
    let fits = sizes.le(&sizes.like(MAX_LIST_LENGTH));
    cx.require(&fits, &[], |culprit| too_long().note("at", &culprit.path))?;
    Ok(Segments::with_counts(&fits.select(sizes, &sizes.like(0)).cast(Storage::I32)))
}
