//! Finding equal strings, by hashing them on the device. Equal hashes are never trusted: bytes are compared.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use super::{Strings, Text, example};
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::ops::compare::same_values;
use crate::ops::sort::dense_ranks;
use crate::plan::{Binary, Domain, Extreme, Fold, Node, Route, Segments};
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
            let first = first_equal(cx, text)?;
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
            let set = Set::new(cx, operands[1].array()?, set.skip_nones)?;
            Ok(Shaped { layout: set.search(&operands[0].layout, answer)?, ..operands[0] })
        })
    }
}

/// A hash table of the distinct strings.
struct Set {
    strings: Layout,
    /// The int32 number of strings in each bucket.
    counts: Node,
    /// The int32 positions of the strings, bucket after bucket.
    entries: Node,
    /// The int32 index of each string in the user's array.
    places: Node,
    /// The index that a missing string matches, or -1: a scalar.
    missing: Node,
}

impl Set {
    fn new(cx: &Context, set: &Layout, skip_nones: bool) -> Result<Set> {
        let strings = if let Kind::Option(option) = set.kind() { option.project() } else { set.clone() };
        let text = match Text::of(&strings) {
            Some(text) => text,
            None if matches!(strings.kind(), Kind::Unknown) => Text::literal(strings.domain(), b"", false)?,
            None => fail!(Type, "the set must be a flat array of strings, not of {}", set.item_type()),
        };
        let places = set.domain().position().cast(Storage::I32);
        let first = set.present().select(&places.like(i32::MAX.into()), &places).total(Fold::Min);
        let missing = if skip_nones {
            first.like(-1)
        } else {
            first.lt(&first.like(i32::MAX.into())).select(&first, &first.like(-1))
        };
        let length = text.domain().length();
        let buckets = Domain::sized(&length.add(&length).add(&length.like(SPARE_BUCKETS)));
        let is_first = first_equal(cx, &text)?.cast(Storage::I64).equal(&text.domain().position());
        // Repeats go past the last bucket.
        let homes = is_first.select(&bucket_of(&text, &buckets), &buckets.length().everywhere(text.domain()));
        let (all, listed) = as_one_list(cx, &homes)?;
        Ok(Set {
            counts: homes.scatter(None, &buckets).cast(Storage::I32),
            entries: all.argsort(Extreme::Min, &listed),
            places: places.spread(text.domain()),
            strings: text.layout()?,
            missing,
        })
    }

    fn search(&self, layout: &Layout, answer: fn(&Node) -> Layout) -> Result<Layout> {
        let strings = if let Kind::Option(option) = layout.kind() { option.project() } else { layout.clone() };
        let Some(text) = Text::of(&strings) else {
            return layout.map_contents(|content| self.search(content, answer));
        };
        let (bucket, top) = (bucket_of(&text, self.counts.domain()), layout.domain());
        let tries = Segments::with_counts(&self.counts.take(&bucket));
        let start = self.counts.sum_before().take(&bucket).spread(tries.inner());
        let entry = self.entries.take(&start.add(&tries.local().cast(Storage::I64)));
        let own = strings.take(&Route::spread(tries.outer(), tries.inner()));
        let is_same = same_values(&own, &self.strings.take_at(&entry));
        let index = tries.reduce(Fold::Max, &is_same.select(&self.places.take(&entry), &entry.like(-1))).max_int(-1);
        let index = layout.present().select(&index.pick(top, &Node::constant(top, 0)), &self.missing.everywhere(top));
        Ok(answer(&index))
    }
}

/// They keep most strings from being compared with those of a small set.
const SPARE_BUCKETS: i64 = 1021;

/// The int64 bucket of each string. Scaling the hash to their number spares a division.
fn bucket_of(text: &Text, buckets: &Domain) -> Node {
    let scaled = hashes(text).cast(Storage::U64).mul(&buckets.length().cast(Storage::U64).everywhere(text.domain()));
    scaled.binary(Binary::Shr, &scaled.like(32)).cast(Storage::I64)
}

/// A uint32 for each string: the sum of its bytes, each mixed with its place. The seed is random, so that no data is
/// slow on every run, and no result depends on it.
fn hashes(text: &Text) -> Node {
    static SEED: LazyLock<u32> = LazyLock::new(|| RandomState::new().hash_one(()) as u32 | 1);
    let (lists, bytes) = text.bytes();
    let places = lists.local().cast(Storage::U32);
    let keys = places.add(&places.like(1)).mul(&Node::scalar(lists.inner(), *SEED)).add(&bytes.cast(Storage::U32));
    let mix = |x: Node, odd| {
        let product = x.mul(&x.like(odd));
        product.binary(Binary::Xor, &product.binary(Binary::Shr, &x.like(15)))
    };
    lists.reduce(Fold::Sum, &[0x2C1B_3C6D, 0x297A_2D39].into_iter().fold(keys, mix))
}

/// For each string, the int32 position of the first that equals it.
fn first_equal(cx: &Context, text: &Text) -> Result<Node> {
    let (strings, domain) = (text.layout()?, text.domain());
    let guess = first_with_key(cx, &hashes(text))?;
    let first = cx.stored(&same_values(&strings, &strings.take_at(&guess)).select(&guess, &guess.like(-1)))?;
    if cx.read_integer(&first.total(Fold::Min))? >= 0 {
        return Ok(first);
    }
    // Those whose hash another string had first are sorted. All that equal one of them are among them.
    let is_left = first.lt(&first.like(0));
    let rest = strings.projected(&is_left);
    let positions = domain.position().cast(Storage::I32).spread(rest.domain());
    let sorted = positions.take(&first_with_key(cx, &dense_ranks(cx, &rest)?)?);
    Ok(is_left.select(&sorted.pick(domain, &first.like(0)), &first))
}

/// For each integer, the int32 position of the first that equals it.
fn first_with_key(cx: &Context, keys: &Node) -> Result<Node> {
    let (all, listed) = as_one_list(cx, keys)?;
    let (order, place) = (all.argsort(Extreme::Min, &listed), all.local());
    let sorted = listed.pick(all.outer(), &order);
    let is_new = sorted.not_equal(&sorted.pick(all.outer(), &place.sub(&place.like(1))));
    let first = order.pick(all.outer(), &all.scan(Fold::Max, &is_new.select(&place, &place.like(0))));
    let unsorted = order.scatter(Some(&first.cast(Storage::I64)), &Domain::sized(&keys.domain().length()));
    Ok(unsorted.take(&keys.domain().position()).cast(Storage::I32))
}

fn as_one_list(cx: &Context, numbers: &Node) -> Result<(Segments, Node)> {
    let (all, listed) = List::whole(cx, &Layout::leaf(numbers.clone()))?.packed();
    Ok((all, listed.numbers().expect("they are still numbers").values().clone()))
}
