//! Finding equal strings, by sorting them on the device.

use super::{Strings, Text, example};
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::ops::sort::dense_ranks;
use crate::plan::{Domain, Extreme, Fold, Node};
use crate::types::Storage;

/// The strings that [`Strings::is_in`] and [`Strings::index_in`] look among. A flat array converts to it.
#[must_use]
#[derive(Clone, Debug)]
pub struct ValueSet {
    strings: Array,
    skip_nones: bool,
}

impl ValueSet {
    /// These strings. If one is missing, it matches a missing string.
    pub fn new(strings: impl Into<Array>) -> ValueSet {
        ValueSet { strings: strings.into(), skip_nones: false }
    }

    /// Whether a missing string matches nothing.
    pub fn skip_nones(self, skip_nones: bool) -> ValueSet {
        ValueSet { skip_nones, ..self }
    }
}

impl<A: Into<Array>> From<A> for ValueSet {
    fn from(strings: A) -> ValueSet {
        ValueSet::new(strings)
    }
}

impl Strings {
    /// Whether each is in a flat array of strings.
    #[doc = example!(r#"["a", "b"]"#, r#"is_in(gawky::Array::from_iter(["b"]))"#, "[false,true]")]
    #[track_caller]
    pub fn is_in(&self, set: impl Into<ValueSet>) -> Array {
        self.look_up("str.is_in", set.into(), |index| Layout::leaf(index.ge(&index.like(0))))
    }

    /// The int32 index of each one's first match in a flat array of strings, or a missing value.
    #[doc = example!(r#"["a", "b"]"#, r#"index_in(gawky::Array::from_iter(["b"]))"#, "[null,0]")]
    #[track_caller]
    pub fn index_in(&self, set: impl Into<ValueSet>) -> Array {
        self.look_up("str.index_in", set.into(), |index| {
            Layout::option(&index.ge(&index.like(0)), Layout::leaf(index.clone()))
        })
    }

    /// Stores each distinct string once, in order of first appearance, and makes the strings categorical.
    #[doc = example!(r#"["b", "a", "b"]"#, "to_categorical().categories()", r#"["b","a"]"#)]
    #[track_caller]
    pub fn to_categorical(&self) -> Array {
        self.each("str.to_categorical", |cx, text| {
            let strings = text.layout()?;
            let first = first_equal(cx, &strings)?;
            let is_first = first.cast(Storage::I64).equal(&text.domain().position());
            Ok(Layout::categorical(
                &is_first.cast(Storage::I32).sum_before().take(&first),
                strings.projected(&is_first),
            ))
        })
    }

    #[track_caller]
    fn look_up(&self, operation: &'static str, set: ValueSet, answer: fn(&Node) -> Layout) -> Array {
        Array::record_all(operation, &[&self.0, &set.strings], |cx, operands| {
            let set = Set::new(operands[1].array()?, set.skip_nones)?;
            Ok(Shaped { layout: set.search(cx, &operands[0].layout, answer)?, ..operands[0] })
        })
    }
}

struct Set {
    strings: Layout,
    /// The int32 index of each string in the user's array.
    places: Node,
    /// The index that a missing string matches, or -1: a scalar.
    missing: Node,
}

impl Set {
    fn new(set: &Layout, skip_nones: bool) -> Result<Set> {
        let strings = if let Kind::Option(option) = set.kind() { option.project() } else { set.clone() };
        let strings = match Text::of(&strings) {
            Some(text) => as_bytes(text)?,
            None if matches!(strings.kind(), Kind::Unknown) => as_bytes(Text::literal(strings.domain(), b"", false)?)?,
            None => fail!(Type, "the set must be a flat array of strings, not of {}", set.item_type()),
        };
        let places = set.domain().position().cast(Storage::I32);
        let first = set.present().select(&places.like(i32::MAX.into()), &places).total(Fold::Min);
        let missing = if skip_nones {
            first.like(-1)
        } else {
            first.lt(&first.like(i32::MAX.into())).select(&first, &first.like(-1))
        };
        Ok(Set { places: places.spread(strings.domain()), strings, missing })
    }

    fn search(&self, cx: &Context, layout: &Layout, answer: fn(&Node) -> Layout) -> Result<Layout> {
        let strings = if let Kind::Option(option) = layout.kind() { option.project() } else { layout.clone() };
        let Some(text) = Text::of(&strings) else {
            return layout.map_contents(|content| self.search(cx, content, answer));
        };
        let (domain, top) = (text.domain().clone(), layout.domain());
        let known = self.strings.domain().length().everywhere(&domain);
        let both = Layout::concatenate(&[self.strings.clone(), as_bytes(text)?], false)?;
        let first = first_equal(cx, &both)?.take(&domain.position().add(&known));
        let index = first.cast(Storage::I64).lt(&known).select(&self.places.take(&first), &first.like(-1));
        let index = layout.present().select(&index.pick(top, &Node::constant(top, 0)), &self.missing.everywhere(top));
        Ok(answer(&index))
    }
}

/// Strings and byte strings match if their bytes do.
fn as_bytes(text: Text) -> Result<Layout> {
    Text { utf8: false, ..text }.layout()
}

/// For each string, the int32 position of the first that equals it.
fn first_equal(cx: &Context, strings: &Layout) -> Result<Node> {
    let ranks = dense_ranks(cx, strings)?;
    let (all, listed) = List::whole(cx, &Layout::leaf(ranks.clone()))?.packed();
    let listed = listed.numbers().expect("ranks are numbers").values().clone();
    let (order, place) = (all.argsort(Extreme::Min, &listed), all.local());
    let sorted = listed.pick(all.outer(), &order);
    let is_new =
        place.equal(&place.like(0)).or(&sorted.not_equal(&sorted.pick(all.outer(), &place.sub(&place.like(1)))));
    Ok(order.spread(&Domain::filter(&is_new)).take(&ranks.sub(&ranks.like(1))))
}
