//! Changes of case. Each character stays one character, as in Arrow.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::host::HostText;
use super::{Strings, example};
use crate::array::Array;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Lower,
    Upper,
    /// A digraph such as `ǅ`.
    Title,
}

impl Case {
    #[inline]
    pub fn of(c: char) -> Option<Case> {
        match c {
            'a'..='z' => Some(Case::Lower),
            'A'..='Z' => Some(Case::Upper),
            _ if c.is_ascii() => None,
            _ => Case::past_ascii(c),
        }
    }

    fn past_ascii(c: char) -> Option<Case> {
        match get_general_category(c) {
            GeneralCategory::LowercaseLetter => Some(Case::Lower),
            GeneralCategory::UppercaseLetter => Some(Case::Upper),
            GeneralCategory::TitlecaseLetter => Some(Case::Title),
            _ if lower(c) != c => Some(Case::Upper),
            _ => (upper(c) != c).then_some(Case::Lower),
        }
    }
}

#[inline]
fn lower(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) }
}

#[inline]
fn upper(c: char) -> char {
    let past_ascii = || match c.to_uppercase() {
        mut one if one.len() == 1 => one.next().unwrap_or(c),
        _ if c == 'ß' => 'ẞ',
        _ => c,
    };
    if c.is_ascii() { c.to_ascii_uppercase() } else { past_ascii() }
}

impl Strings {
    /// Makes every letter lower case. On the host.
    #[doc = example!(r#"["ÉTÉ 1"]"#, "lower()", r#"["été 1"]"#)]
    #[track_caller]
    pub fn lower(&self) -> Array {
        self.recase("str.lower", |_, c| lower(c))
    }

    /// Makes every letter upper case. On the host.
    #[doc = example!(r#"["été 1"]"#, "upper()", r#"["ÉTÉ 1"]"#)]
    #[track_caller]
    pub fn upper(&self) -> Array {
        self.recase("str.upper", |_, c| upper(c))
    }

    /// Exchanges upper and lower case. On the host.
    #[doc = example!(r#"["aB"]"#, "swapcase()", r#"["Ab"]"#)]
    #[track_caller]
    pub fn swapcase(&self) -> Array {
        self.recase("str.swapcase", |_, c| match Case::of(c) {
            Some(Case::Lower) => upper(c),
            Some(Case::Upper) => lower(c),
            _ => c,
        })
    }

    /// Makes the first character upper case, and the rest lower. On the host.
    #[doc = example!(r#"["two WORDS"]"#, "capitalize()", r#"["Two words"]"#)]
    #[track_caller]
    pub fn capitalize(&self) -> Array {
        self.recase("str.capitalize", |before, c| if before.is_none() { upper(c) } else { lower(c) })
    }

    /// Makes the first letter of each word upper case, and the rest lower. On the host.
    #[doc = example!(r#"["two WORDS"]"#, "title()", r#"["Two Words"]"#)]
    #[track_caller]
    pub fn title(&self) -> Array {
        self.recase("str.title", |before, c| if before.and_then(Case::of).is_none() { upper(c) } else { lower(c) })
    }

    /// `change` is given each character after the one before it.
    #[track_caller]
    fn recase(&self, operation: &'static str, change: impl Fn(Option<char>, char) -> char) -> Array {
        self.each(operation, |cx, text| {
            let host = text.on_host(cx)?;
            let ascii = recased_ascii(&host, &change);
            if !host.utf8 || host.bytes().is_ascii() {
                return host.with_bytes(ascii).layout();
            }
            host.rewritten(host.ranges().zip(host.decoded()), |(range, old), new| {
                if old.is_ascii() {
                    new.extend_from_slice(&ascii[range]);
                    return Ok(());
                }
                let mut before = None;
                for c in old.chars() {
                    change(before.replace(c), c).encode_utf8(&mut [0; 4]).bytes().for_each(|byte| new.push(byte));
                }
                Ok(())
            })
        })
    }
}

/// The bytes with only ASCII changed: in one loop that vectorises, and then the first of each string again.
fn recased_ascii(host: &HostText, change: impl Fn(Option<char>, char) -> char) -> Vec<u8> {
    let byte = |before: Option<u8>, byte: u8| {
        let changed = change(before.map(|before| ascii_or_nul(before).into()), ascii_or_nul(byte).into());
        if byte.is_ascii() { changed as u8 } else { byte }
    };
    let (old, mut new) = (host.bytes(), vec![0; host.bytes().len()]);
    let second = old.len().min(1);
    for ((new, &before), &own) in new[second..].iter_mut().zip(old).zip(&old[second..]) {
        *new = byte(Some(before), own);
    }
    // An empty string starts where the next does.
    for first in host.ranges().map(|string| string.start).filter(|&first| first < old.len()) {
        new[first] = byte(None, old[first]);
    }
    new
}

/// In a byte string, a byte past ASCII is of no case or class, and neither is NUL.
#[inline]
pub(super) fn ascii_or_nul(byte: u8) -> u8 {
    if byte.is_ascii() { byte & 0x7F } else { 0 }
}
