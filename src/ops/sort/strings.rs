//! One integer for each string, in the order of the strings' bytes.
//!
//! A string is cut into words of a few bytes. Each round replaces words by their ranks and packs neighbours in pairs,
//! so the rounds grow with the logarithm of the longest string, and one long string does not slow the others down.

use super::order::Sorter;
use crate::error::Result;
use crate::layout::{Context, List};
use crate::ops::reduce::Numbers;
use crate::plan::{Binary, Domain, Fold, Node, Segments};
use crate::types::Storage;

/// The eighth byte of a word counts the others, which tells a trailing zero from the end of a string.
const WORD_BYTES: i64 = 7;

/// A uint64 for each string, or 0 if it is missing. Only those under one position of `within` can be compared.
pub(super) fn key(cx: &Context, within: Option<&Domain>, strings: &List, present: &Node) -> Result<Node> {
    let lengths = present.select(&strings.counts(), &strings.counts().like(0));
    let mut longest = cx.read_integer(&lengths.total(Fold::Max))?;
    let mut words = parts(&lengths, WORD_BYTES, &mut longest);
    let mut keys = first_words(strings, &lengths, &words)?;
    while longest > 1 {
        let ranks = Sorter::new(cx, within, words.inner())?.ranks(&keys);
        let counts = words.counts();
        words = parts(&counts, 2, &mut longest);
        let left = words.local().add(&words.local());
        let right = left.add(&left.like(1));
        let [high, low] = [&left, &right].map(|place| ranks.pick(strings.domain(), place).cast(Storage::U64));
        keys = appended(&high, 32, &right.lt(&counts.spread(words.inner())).select(&low, &low.like(0)));
    }
    Ok(keys)
}

/// Cuts lists into at least one part each, and updates the length of the longest.
fn parts(counts: &Node, size: i64, longest: &mut i64) -> Segments {
    *longest = ((*longest).max(1) - 1) / size + 1;
    if *longest == 1 {
        return Segments::new(counts.domain(), counts.domain());
    }
    Segments::with_counts(&counts.max_int(1).sub(&counts.like(1)).floor_div(&counts.like(size)).add(&counts.like(1)))
}

fn first_words(strings: &List, lengths: &Node, words: &Segments) -> Result<Node> {
    let start = words.local().mul(&words.local().like(WORD_BYTES));
    let filled = lengths.spread(words.inner()).sub(&start).minimum(&start.like(WORD_BYTES));
    let mut word = Node::constant(words.inner(), 0u64);
    for offset in (0..WORD_BYTES).map(|offset| start.like(offset)) {
        let byte = Numbers::of(&strings.items(&start.add(&offset)))?.values;
        word = appended(&word, 8, &offset.lt(&filled).select(&byte, &byte.like(0)));
    }
    Ok(appended(&word, 8, &filled))
}

fn appended(high: &Node, bits: i64, low: &Node) -> Node {
    high.binary(Binary::Shl, &high.like(bits)).or(&low.cast(Storage::U64))
}
