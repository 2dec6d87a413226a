//! Replacing and splitting at matches, which are found one after another.

use std::ops::Range;

use regex::bytes::Captures;

use super::host::{StringsBuilder, lists};
use super::pattern::Syntax;
use super::{Pattern, Strings, Text, example};
use crate::array::Array;
use crate::device::reserve;
use crate::error::{Result, fail};
use crate::layout::Layout;
use crate::plan::{Domain, Node, Segments};

impl Strings {
    /// Replaces the matches of a pattern, up to its [limit](Pattern::limit). After a regular expression, `\1` in
    /// the replacement is the first group. On the host.
    #[doc = example!(r#"["a-b-c"]"#, r#"replace_substring(Pattern::literal("-").limit(1), "+")"#, r#"["a+b-c"]"#)]
    #[track_caller]
    pub fn replace_substring(&self, pattern: impl Into<Pattern>, replacement: impl AsRef<[u8]>) -> Array {
        let (pattern, replacement) = (pattern.into(), replacement.as_ref());
        self.each("str.replace_substring", |cx, text| {
            let regex = pattern.regex_for(text.utf8)?;
            let mut room = Ok(());
            let replaced = text.on_host(cx)?.rewritten(|old, new| {
                let mut copied = 0;
                for captures in regex.captures_iter(old).take(pattern.limit) {
                    room = room
                        .clone()
                        .and_then(|()| reserve(new, captures.get_match().end() - copied + replacement.len()));
                    if room.is_err() {
                        return;
                    }
                    new.extend(&old[copied..captures.get_match().start()]);
                    if pattern.syntax == Syntax::Regex {
                        expand(replacement, &captures, new)
                    } else {
                        new.extend(replacement)
                    }
                    copied = captures.get_match().end();
                }
                new.extend(&old[copied..]);
            });
            room.and(replaced)
        })
    }

    /// Splits each into a list at the matches of a pattern, up to its [limit](Pattern::limit). Unless the pattern is
    /// one exact byte with no limit, on the host.
    #[doc = example!(r#"["a b  c"]"#, "split(Pattern::whitespace())", r#"[["a","b","c"]]"#)]
    #[track_caller]
    pub fn split(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.split", |cx, text| {
            if pattern.syntax != Syntax::Whitespace && pattern.text.is_empty() {
                fail!(Value, "the separator is empty");
            }
            if let (Some(&[separator]), usize::MAX) = (pattern.exact(), pattern.limit) {
                return split_at_byte(text, separator);
            }
            let (regex, host) = (pattern.regex_for(text.utf8)?, text.on_host(cx)?);
            let (mut parts, mut stops) = (StringsBuilder::default(), Vec::new());
            for old in host.iter() {
                let found = regex.find_iter(old).map(|found| found.range()).filter(|found| !found.is_empty());
                let mut cuts: Vec<Range<usize>> = match (pattern.reverse, pattern.exact()) {
                    (false, _) => found.take(pattern.limit).collect(),
                    (true, Some(needle)) => from_the_end(old, needle).take(pattern.limit).collect(),
                    (true, None) => found.collect::<Vec<_>>().into_iter().rev().take(pattern.limit).collect(),
                };
                cuts.sort_by_key(|cut| cut.start);
                let mut start = 0;
                for cut in cuts.into_iter().chain(std::iter::once(old.len()..old.len())) {
                    parts.write(|new| new.extend(&old[start..cut.start]));
                    start = cut.end;
                }
                stops.push(parts.len() as i64);
            }
            Ok(host.placed(lists(stops, parts.finish(text.utf8)?)?))
        })
    }
}

/// The parts share the strings' bytes.
fn split_at_byte(text: &Text, separator: u8) -> Result<Layout> {
    let (strings, (lists, bytes)) = (text.domain(), text.bytes());
    let cuts = Segments::new(strings, &Domain::filter(&bytes.equal(&Node::scalar(lists.inner(), separator))));
    let places = lists.local().spread(cuts.inner());
    let parts = Segments::with_counts(&cuts.counts().add(&Node::constant(strings, 1)));
    let (whole, number) = (text.spread(parts.inner())?, parts.local());
    let (zero, one) = (number.like(0), number.like(1));
    let start = number.gt(&zero).select(&places.pick(strings, &number.sub(&one)).add(&one), &zero);
    let stop = number.lt(&cuts.counts().spread(parts.inner())).select(&places.pick(strings, &number), &whole.sizes());
    Ok(Layout::packed_list(&parts, None, whole.between(&start, &stop).layout()?))
}

/// Where matches can overlap, a search from the end finds other ones: `aa` in `aaa`.
fn from_the_end<'a>(mut rest: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    std::iter::from_fn(move || {
        let start = rest.windows(needle.len()).rposition(|window| window == needle)?;
        rest = &rest[..start];
        Some(start..start + needle.len())
    })
}

fn expand(replacement: &[u8], captures: &Captures, new: &mut Vec<u8>) {
    let mut bytes = replacement.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(digit @ b'0'..=b'9') => {
                new.extend(captures.get((digit - b'0').into()).map_or(&[][..], |part| part.as_bytes()))
            }
            escaped => new.push(escaped.unwrap_or(byte)),
        }
    }
}
