//! Replacing and splitting at matches, which are found one after another.

use std::ops::Range;

use regex::bytes::CaptureLocations;

use super::matches::Matches;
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
            let (regex, host) = (pattern.regex_for(text.utf8)?, text.on_host(cx)?);
            let (mut matches, bytes) = (Matches::new(&host, &pattern, &regex, true), host.bytes());
            let has_escapes = pattern.syntax == Syntax::Regex && replacement.contains(&b'\\');
            let mut groups = regex.capture_locations();
            host.rewritten(host.ranges(), |string, new| {
                let (old, mut copied, mut room) = (&bytes[string.clone()], string.start, Ok(()));
                matches.visit(string.clone(), pattern.limit, |found| {
                    if room.is_ok() {
                        room = reserve(new, found.end - copied + replacement.len());
                    }
                    if room.is_err() {
                        return;
                    }
                    new.extend_from_slice(&bytes[copied..found.start]);
                    if has_escapes {
                        regex.captures_read_at(&mut groups, old, found.start - string.start);
                        expand(replacement, old, &groups, new)
                    } else {
                        new.extend_from_slice(replacement)
                    }
                    copied = found.end;
                });
                room.map(|()| new.extend_from_slice(&bytes[copied..string.end]))
            })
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
            let (mut matches, mut cuts) = (Matches::new(&host, &pattern, &regex, false), Vec::new());
            let (mut offsets, mut starts, mut sizes) = (vec![0], Vec::new(), Vec::new());
            for string in host.ranges() {
                let mut start = string.start;
                let mut cut_at = |cut: Range<usize>| {
                    starts.push(start as i64);
                    sizes.push((cut.start - start) as i32);
                    start = cut.end;
                };
                if pattern.reverse {
                    match pattern.exact() {
                        Some(needle) => {
                            cuts.extend(from_the_end(host.bytes(), string.clone(), needle).take(pattern.limit));
                            cuts.reverse();
                        }
                        None => matches.visit(string.clone(), usize::MAX, |cut| cuts.push(cut)),
                    }
                    let passed = cuts.len().saturating_sub(pattern.limit);
                    cuts.drain(..).skip(passed).for_each(&mut cut_at);
                } else {
                    matches.visit(string.clone(), pattern.limit, &mut cut_at);
                }
                cut_at(string.end..string.end);
                offsets.push(starts.len() as i64);
            }
            host.parts(offsets, starts, sizes)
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
fn from_the_end(bytes: &[u8], mut rest: Range<usize>, needle: &[u8]) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let is_needle = |window: &[u8]| window[0] == needle[0] && window == needle;
        rest.end = rest.start + bytes[rest.clone()].windows(needle.len()).rposition(is_needle)?;
        Some(rest.end..rest.end + needle.len())
    })
}

fn expand(replacement: &[u8], old: &[u8], groups: &CaptureLocations, new: &mut Vec<u8>) {
    let mut bytes = replacement.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(digit @ b'0'..=b'9') => {
                let (start, stop) = groups.get((digit - b'0').into()).unwrap_or_default();
                new.extend_from_slice(&old[start..stop])
            }
            escaped => new.push(escaped.unwrap_or(byte)),
        }
    }
}
