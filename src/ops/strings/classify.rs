//! What kind of characters a string has.

use unicode_general_category::{GeneralCategory as Category, get_general_category as category};

use super::case::Case;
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
    is_alpha: |characters, _| all(characters, is_letter);
    /// Whether each has characters, and all are letters or numbers. On the host.
    #[doc = example!(r#"["a1", "a 1"]"#, "is_alnum()", "[true,false]")]
    is_alnum: |characters, _| all(characters, |c| is_letter(c) || c.is_numeric());
    /// Whether each has characters, and all are decimal digits. On the host.
    #[doc = example!(r#"["42", "²"]"#, "is_decimal()", "[true,false]")]
    is_decimal: |characters, _| all(characters, |c| category(c) == Category::DecimalNumber);
    /// Whether each has characters, and all are digits, superscripts and the like included. On the host.
    #[doc = example!(r#"["4²", "4.2"]"#, "is_digit()", "[true,false]")]
    is_digit: |characters, _| all(characters, |c| matches!(category(c), Category::DecimalNumber | Category::OtherNumber));
    /// Whether each has characters, and all stand for numbers. On the host.
    #[doc = example!(r#"["Ⅷ", "-8"]"#, "is_numeric()", "[true,false]")]
    is_numeric: |characters, _| all(characters, char::is_numeric);
    /// Whether each has characters, and all are whitespace. On the host.
    #[doc = example!(r#"[" \t", ""]"#, "is_space()", "[true,false]")]
    is_space: |characters, utf8| all(characters, |c| whitespace(utf8).contains(c));
    /// Whether each has only visible characters and plain spaces. On the host.
    #[doc = example!(r#"["a b", "a\n", ""]"#, "is_printable()", "[true,false,true]")]
    is_printable: |characters, _| characters.iter().all(|&c| is_printable(c));
    /// Whether each has letters with case, and all of those are lower case. On the host.
    #[doc = example!(r#"["a1", "aB", "1"]"#, "is_lower()", "[true,false,false]")]
    is_lower: |characters, _| all_cased(characters, Case::Lower);
    /// Whether each has letters with case, and all of those are upper case. On the host.
    #[doc = example!(r#"["A1", "aB"]"#, "is_upper()", "[true,false]")]
    is_upper: |characters, _| all_cased(characters, Case::Upper);
    /// Whether each has words, and each word has one capital, at its start. On the host.
    #[doc = example!(r#"["Two Words", "Two words"]"#, "is_title()", "[true,false]")]
    is_title: |characters, _| is_title(characters);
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
    fn test(&self, operation: &'static str, holds: fn(&[char], bool) -> bool) -> Array {
        self.each(operation, |cx, text| {
            let (host, mut characters) = (text.on_host(cx)?, Vec::new());
            Ok(host.numbers(|bytes| {
                host.characters(bytes, &mut characters);
                if !host.utf8 {
                    // A byte past ASCII is of no class, and neither is NUL.
                    characters.iter_mut().filter(|c| !c.is_ascii()).for_each(|c| *c = '\0');
                }
                holds(&characters, host.utf8)
            }))
        })
    }
}

fn all(characters: &[char], holds: impl Fn(char) -> bool) -> bool {
    !characters.is_empty() && characters.iter().all(|&c| holds(c))
}

fn all_cased(characters: &[char], wanted: Case) -> bool {
    let mut cases = characters.iter().filter_map(|&c| Case::of(c)).peekable();
    cases.peek().is_some() && cases.all(|case| case == wanted)
}

fn is_title(characters: &[char]) -> bool {
    let cases = || characters.iter().map(|&c| Case::of(c));
    let mut neighbours = std::iter::once(None).chain(cases()).zip(cases());
    cases().any(|case| case.is_some())
        && neighbours.all(|(before, case)| case.is_none_or(|case| (case == Case::Lower) == before.is_some()))
}

fn is_letter(c: char) -> bool {
    use Category::*;
    matches!(category(c), UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter)
}

fn is_printable(c: char) -> bool {
    use Category::*;
    let hidden = matches!(category(c), Control | Format | Surrogate | PrivateUse | Unassigned);
    c == ' ' || !hidden && !matches!(category(c), SpaceSeparator | LineSeparator | ParagraphSeparator)
}
