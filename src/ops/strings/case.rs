//! Changes of case. Each character stays one character, as in Arrow.

use unicode_general_category::{GeneralCategory, get_general_category};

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
    pub fn of(c: char) -> Option<Case> {
        match get_general_category(c) {
            GeneralCategory::LowercaseLetter => Some(Case::Lower),
            GeneralCategory::UppercaseLetter => Some(Case::Upper),
            GeneralCategory::TitlecaseLetter => Some(Case::Title),
            _ if lower(c) != c => Some(Case::Upper),
            _ => (upper(c) != c).then_some(Case::Lower),
        }
    }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn upper(c: char) -> char {
    match c.to_uppercase() {
        mut one if one.len() == 1 => one.next().unwrap_or(c),
        _ if c == 'ß' => 'ẞ',
        _ => c,
    }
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
    fn recase(&self, operation: &'static str, change: fn(Option<char>, char) -> char) -> Array {
        self.each(operation, |cx, text| {
            let (host, mut characters) = (text.on_host(cx)?, Vec::new());
            host.rewritten(|old, new| {
                host.characters(old, &mut characters);
                let mut before = None;
                for &c in &characters {
                    match (host.utf8, c.is_ascii()) {
                        (true, _) => new.extend(change(before, c).encode_utf8(&mut [0; 4]).bytes()),
                        (false, true) => new.push(change(before, c) as u8),
                        (false, false) => new.push(c as u8),
                    }
                    before = Some(if host.utf8 || c.is_ascii() { c } else { '\0' });
                }
            })
        })
    }
}
