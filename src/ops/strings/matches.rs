//! The matches of a pattern in strings on the host.

use std::iter::successors;
use std::ops::Range;

use regex::bytes::{Match, Regex};

use super::Pattern;
use super::classify::is_whitespace;
use super::host::HostText;
use super::pattern::Syntax;

pub(super) struct Matches<'a> {
    bytes: &'a [u8],
    regex: &'a Regex,
    search: Search,
}

enum Search {
    /// Exact text is sought in all the strings at once, so those without it cost next to nothing. `ahead` is the
    /// start of the latest match, or the end of the bytes.
    Exact {
        size: usize,
        ahead: Option<usize>,
    },
    Whitespace {
        utf8: bool,
    },
    Regex {
        with_empty: bool,
        utf8: bool,
    },
}

impl<'a> Matches<'a> {
    /// `regex` is the pattern, compiled. `with_empty` is whether a match of no bytes counts.
    pub fn new(host: &'a HostText, pattern: &Pattern, regex: &'a Regex, with_empty: bool) -> Matches<'a> {
        let search = match pattern.exact() {
            Some(needle @ [_, ..]) if !host.utf8 || str::from_utf8(needle).is_ok() => {
                Search::Exact { size: needle.len(), ahead: None }
            }
            _ if pattern.syntax == Syntax::Whitespace => Search::Whitespace { utf8: host.utf8 },
            _ => Search::Regex { with_empty, utf8: host.utf8 },
        };
        Matches { bytes: host.bytes(), regex, search }
    }

    /// How many one string has. As in Awkward Array, an empty match counts at any byte, and right after another match.
    pub fn count(&mut self, string: Range<usize>) -> usize {
        if let Search::Regex { .. } = self.search {
            let (string, regex) = (&self.bytes[string], self.regex);
            let from = |start: usize| (start <= string.len()).then(|| regex.find_at(string, start)).flatten();
            return successors(from(0), |found| from(found.end() + usize::from(found.is_empty()))).count();
        }
        let mut count = 0;
        self.visit(string, usize::MAX, |_| count += 1);
        count
    }

    /// Visits the first `limit` in one string, without overlaps. All ranges are in [`HostText::bytes`], and strings
    /// come in order.
    pub fn visit(&mut self, string: Range<usize>, limit: usize, mut visit: impl FnMut(Range<usize>)) {
        let (bytes, regex, mut from) = (self.bytes, self.regex, string.start);
        match &mut self.search {
            Search::Exact { size, ahead } => {
                for _ in 0..limit {
                    if ahead.is_none_or(|start| start < from) && from + *size <= string.end {
                        *ahead = Some(regex.find_at(bytes, from).map_or(bytes.len(), |found| found.start()));
                    }
                    let Some(start) = ahead.filter(|&start| from <= start && start + *size <= string.end) else {
                        break;
                    };
                    from = start + *size;
                    visit(start..from);
                }
            }
            Search::Whitespace { utf8 } => {
                for _ in 0..limit {
                    let Some(found) = next_whitespace(&bytes[..string.end], from, *utf8) else { break };
                    from = found.end;
                    visit(found);
                }
            }
            Search::Regex { with_empty, utf8 } => {
                let string = &bytes[string];
                let is_in_character = |place: usize| *utf8 && matches!(string.get(place), Some(0x80..0xC0));
                let counts = |found: &Match| !found.is_empty() || *with_empty && !is_in_character(found.start());
                for found in regex.find_iter(string).filter(counts).take(limit) {
                    visit(from + found.start()..from + found.end());
                }
            }
        }
    }
}

/// The first run of whitespace at or after `from`.
fn next_whitespace(bytes: &[u8], from: usize, utf8: bool) -> Option<Range<usize>> {
    let width_at = |place: usize| match *bytes.get(place)? {
        byte @ ..0x80 => is_whitespace(byte.into(), utf8).then_some(1),
        // These start all the whitespace past ASCII.
        0xC2 | 0xE1..=0xE3 if utf8 => wide_whitespace(&bytes[place..]),
        _ => None,
    };
    let may_start = |&byte: &u8| byte <= b' ' || byte >= 0xC2;
    let start = (from..).zip(&bytes[from..]).find(|&(place, byte)| may_start(byte) && width_at(place).is_some())?.0;
    let mut end = start;
    while let Some(width) = width_at(end) {
        end += width;
    }
    Some(start..end)
}

/// The width of the first character, if it is whitespace.
fn wide_whitespace(bytes: &[u8]) -> Option<usize> {
    let first = bytes[..bytes.len().min(3)].utf8_chunks().next()?.valid().chars().next()?;
    is_whitespace(first, true).then_some(first.len_utf8())
}
