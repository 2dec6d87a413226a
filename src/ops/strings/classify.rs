//! What kind of characters a string has.

use unicode_general_category::{GeneralCategory as Category, get_general_category as category};

use super::case::{Case, ascii_or_nul};
use super::{Strings, example};
use crate::array::Array;
use crate::layout::Layout;
use crate::plan::Fold;
use crate::types::Storage;

/// The whitespace of Unicode, and of Python. The first six are that of ASCII.
const WHITESPACE: &str = " \t\n\r\x0b\x0c\x1c\x1d\x1e\x1f\u{85}\u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\
                          \u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}";

pub(super) fn whitespace(utf8: bool) -> &'static str {
    if utf8 { WHITESPACE } else { &WHITESPACE[..6] }
}

/// Whether it is in [`whitespace`].
#[inline]
pub(super) fn is_whitespace(c: char, utf8: bool) -> bool {
    matches!(c, ' ' | '\t'..='\r') || utf8 && (matches!(c, '\x1c'..='\x1f') || c.is_whitespace())
}

macro_rules! tests {
    ($($(#[$about:meta])* $name:ident: $test:expr;)*) => {
        impl Strings {$(
            $(#[$about])*
            #[track_caller]
            pub fn $name(&self) -> Array {
                self.test(concat!("str.", stringify!($name)), $test)
            }
        )*}
    };
}

tests! {
    /// Whether each has characters, and all are letters. On the host.
    #[doc = example!(r#"["été", "a1", ""]"#, "is_alpha()", "[true,false,false]")]
    is_alpha: |text, _| all(text, is_letter);
    /// Whether each has characters, and all are letters or numbers. On the host.
    #[doc = example!(r#"["a1", "a 1"]"#, "is_alnum()", "[true,false]")]
    is_alnum: |text, _| all(text, |c| is_letter(c) || c.is_numeric());
    /// Whether each has characters, and all are decimal digits. On the host.
    #[doc = example!(r#"["42", "²"]"#, "is_decimal()", "[true,false]")]
    is_decimal: |text, _| all(text, is_decimal);
    /// Whether each has characters, and all are digits, superscripts and the like included. On the host.
    #[doc = example!(r#"["4²", "4.2"]"#, "is_digit()", "[true,false]")]
    is_digit: |text, _| all(text, |c| is_decimal(c) || !c.is_ascii() && category(c) == Category::OtherNumber);
    /// Whether each has characters, and all stand for numbers. On the host.
    #[doc = example!(r#"["Ⅷ", "-8"]"#, "is_numeric()", "[true,false]")]
    is_numeric: |text, _| all(text, char::is_numeric);
    /// Whether each has characters, and all are whitespace. On the host.
    #[doc = example!(r#"[" \t", ""]"#, "is_space()", "[true,false]")]
    is_space: |text, utf8| all(text, |c| is_whitespace(c, utf8));
    /// Whether each has only visible characters and plain spaces. On the host.
    #[doc = example!(r#"["a b", "a\n", ""]"#, "is_printable()", "[true,false,true]")]
    is_printable: |text, _| text.chars().all(is_printable);
    /// Whether each has letters with case, and all of those are lower case. On the host.
    #[doc = example!(r#"["a1", "aB", "1"]"#, "is_lower()", "[true,false,false]")]
    is_lower: |text, _| all_cased(text, Case::Lower);
    /// Whether each has letters with case, and all of those are upper case. On the host.
    #[doc = example!(r#"["A1", "aB"]"#, "is_upper()", "[true,false]")]
    is_upper: |text, _| all_cased(text, Case::Upper);
    /// Whether each has words, and each word has one capital, at its start. On the host.
    #[doc = example!(r#"["Two Words", "Two words"]"#, "is_title()", "[true,false]")]
    is_title: |text, _| is_title(text);
}

impl Strings {
    /// Whether each has only ASCII characters.
    #[doc = example!(r#"["ete", "été"]"#, "is_ascii()", "[true,false]")]
    #[track_caller]
    pub fn is_ascii(&self) -> Array {
        self.each("str.is_ascii", |_, text| {
            let (lists, bytes) = text.bytes();
            let bytes = bytes.cast(Storage::U32);
            Ok(Layout::leaf(lists.reduce(Fold::Min, &bytes.lt(&bytes.like(0x80)))))
        })
    }

    #[track_caller]
    fn test(&self, operation: &'static str, holds: impl Fn(&str, bool) -> bool) -> Array {
        self.each(operation, |cx, text| {
            let mut host = text.on_host(cx)?;
            if !host.utf8 {
                let ascii = host.bytes().iter().map(|&byte| ascii_or_nul(byte)).collect();
                host = host.with_bytes(ascii);
            }
            Ok(host.numbers(host.decoded().map(|text| holds(&text, host.utf8))))
        })
    }
}

fn all(text: &str, holds: impl Fn(char) -> bool) -> bool {
    !text.is_empty() && text.chars().all(holds)
}

fn all_cased(text: &str, wanted: Case) -> bool {
    let mut cases = text.chars().filter_map(Case::of);
    cases.next() == Some(wanted) && cases.all(|case| case == wanted)
}

fn is_title(text: &str) -> bool {
    let (mut has_words, mut is_in_word) = (false, false);
    for case in text.chars().map(Case::of) {
        if case.is_some_and(|case| (case == Case::Lower) != is_in_word) {
            return false;
        }
        is_in_word = case.is_some();
        has_words |= is_in_word;
    }
    has_words
}

#[inline]
fn is_letter(c: char) -> bool {
    use Category::*;
    if c.is_ascii() {
        return c.is_ascii_alphabetic();
    }
    matches!(category(c), UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter)
}

#[inline]
fn is_decimal(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_digit() } else { category(c) == Category::DecimalNumber }
}

#[inline]
fn is_printable(c: char) -> bool {
    use Category::*;
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    let category = category(c);
    let is_hidden = matches!(category, Control | Format | Surrogate | PrivateUse | Unassigned);
    !is_hidden && !matches!(category, SpaceSeparator | LineSeparator | ParagraphSeparator)
}
