//! Finding patterns. Exact text is found on the device, and anything else on the host.

use super::matches::Matches;
use super::{Pattern, Strings, Text, example};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Context, Layout, MAX_LIST_LENGTH};
use crate::plan::{Fold, Node};
use crate::types::Storage;

impl Strings {
    /// Whether each starts with a pattern. Unless that is exact text, on the host.
    #[doc = example!(r#"["abc", "cab"]"#, r#"starts_with("ab")"#, "[true,false]")]
    #[track_caller]
    pub fn starts_with(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.starts_with", |cx, text| match pattern.exact() {
            Some(needle) => Ok(Layout::leaf(text.has_at(&Node::constant(text.domain(), 0), needle)?)),
            None => matches(cx, text, &pattern, &format!("^(?:{})", pattern.expression(text.utf8))),
        })
    }

    /// Whether each ends with a pattern. Unless that is exact text, on the host.
    #[doc = example!(r#"["a.TXT", "b"]"#, r#"ends_with(Pattern::literal(".txt").ignore_case(true))"#, "[true,false]")]
    #[track_caller]
    pub fn ends_with(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.ends_with", |cx, text| match pattern.exact() {
            Some(needle) => {
                let place = text.sizes().sub(&Node::scalar(text.domain(), needle.len() as i32));
                Ok(Layout::leaf(text.has_at(&place, needle)?))
            }
            None => matches(cx, text, &pattern, &format!("(?:{})$", pattern.expression(text.utf8))),
        })
    }

    /// Whether each has a pattern anywhere. Unless that is exact text, on the host.
    #[doc = example!(r#"["run 12", "run"]"#, r#"match_substring(Pattern::regex(r"\d+"))"#, "[true,false]")]
    #[track_caller]
    pub fn match_substring(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.match_substring", |cx, text| match pattern.exact() {
            Some(needle) => first_place(text, needle).map(|place| Layout::leaf(place.ge(&place.like(0)))),
            None => matches(cx, text, &pattern, &pattern.expression(text.utf8)),
        })
    }

    /// Whether all of each fits a SQL `LIKE` pattern, where `%` is any run of characters and `_` any one. On the host.
    #[doc = example!(r#"["abc", "ab"]"#, r#"match_like("%b_")"#, "[true,false]")]
    #[track_caller]
    pub fn match_like(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.match_like", |cx, text| matches(cx, text, &pattern, &pattern.like_expression(text.utf8)))
    }

    /// The byte at which a pattern first starts in each, or -1. Unless it is exact text, on the host.
    #[doc = example!(r#"["abab", "ba", "c"]"#, r#"find_substring("b")"#, "[1,0,-1]")]
    #[track_caller]
    pub fn find_substring(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.find_substring", |cx, text| match pattern.exact() {
            Some(needle) => Ok(Layout::leaf(first_place(text, needle)?.cast(Storage::I64))),
            None => {
                let (regex, host) = (pattern.regex_for(text.utf8)?, text.on_host(cx)?);
                Ok(host.numbers(host.iter().map(|bytes| regex.find(bytes).map_or(-1, |found| found.start() as i64))))
            }
        })
    }

    /// How many times each has a pattern, without overlaps. On the host.
    #[doc = example!(r#"["aaaaa", "b"]"#, r#"count_substring("aa")"#, "[2,0]")]
    #[track_caller]
    pub fn count_substring(&self, pattern: impl Into<Pattern>) -> Array {
        let pattern = pattern.into();
        self.each("str.count_substring", |cx, text| {
            let (regex, host) = (pattern.regex_for(text.utf8)?, text.on_host(cx)?);
            let mut matches = Matches::new(&host, &pattern, &regex, true);
            Ok(host.numbers(host.ranges().map(|string| matches.count(string) as i64)))
        })
    }

    /// A record of the named groups in the first match of a regular expression, or a missing one. On the host.
    #[doc = example!(r#"["x=1", "y"]"#, r#"extract_regex(r"(?P<key>\w)=(?P<value>\d)")"#, r#"[{"key":"x","value":"1"},null]"#)]
    #[track_caller]
    pub fn extract_regex(&self, expression: impl AsRef<[u8]>) -> Array {
        self.each("str.extract_regex", |cx, text| {
            let regex = Pattern::regex(&expression).regex_for(text.utf8)?;
            let Some(names) = regex.capture_names().skip(1).map(|name| name.map(str::to_owned)).collect() else {
                fail!(Value, "every group needs a name, as in (?P<name>...)");
            };
            let (host, mut found, mut places) = (text.on_host(cx)?, Vec::new(), regex.capture_locations());
            let mut groups = vec![[Vec::new(), Vec::new()]; places.len() - 1];
            for bytes in host.iter() {
                let is_match = regex.captures_read(&mut places, bytes).is_some();
                found.push(is_match);
                for (number, [starts, stops]) in (1..).zip(&mut groups) {
                    let (start, stop) = places.get(number).filter(|_| is_match).unwrap_or_default();
                    starts.push(start as i32);
                    stops.push(stop as i32);
                }
            }
            // The groups share the strings' bytes.
            let field = |ends: [Vec<i32>; 2]| {
                let [start, stop] = ends.map(|ends| Node::from_host(ends).take(&text.domain().position()));
                Ok(text.between(&start, &stop).layout()?.optional())
            };
            let fields = groups.into_iter().map(field).collect::<Result<_>>()?;
            let found = Node::from_host(found).take(&text.domain().position());
            Ok(Layout::option(&found, Layout::record(text.domain(), Some(names), fields)))
        })
    }
}

fn matches(cx: &Context, text: &Text, pattern: &Pattern, expression: &str) -> Result<Layout> {
    let (regex, host) = (pattern.compile(expression, text.utf8)?, text.on_host(cx)?);
    Ok(host.numbers(host.iter().map(|bytes| regex.is_match(bytes))))
}

/// The int32 place of the first match, or -1.
fn first_place(text: &Text, needle: &[u8]) -> Result<Node> {
    if needle.is_empty() {
        return Ok(Node::constant(text.domain(), 0));
    }
    let (lists, _) = text.bytes();
    let places = lists.local();
    let first = lists.reduce(Fold::Min, &text.has_at(&places, needle)?.select(&places, &places.like(MAX_LIST_LENGTH)));
    Ok(first.lt(&first.like(MAX_LIST_LENGTH)).select(&first, &first.like(-1)))
}
