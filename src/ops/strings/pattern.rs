//! What to look for in strings.

use regex::bytes::{Regex, RegexBuilder};

use super::classify::whitespace;
use crate::error::{Result, error};

/// What to look for in strings, and how. A `&str` or `&[u8]` converts to the pattern of that exact text.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Pattern {
    pub(super) text: Vec<u8>,
    pub(super) syntax: Syntax,
    ignore_case: bool,
    pub(super) limit: usize,
    pub(super) reverse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Syntax {
    Literal,
    Regex,
    Whitespace,
}

impl Pattern {
    fn new(syntax: Syntax, text: &[u8]) -> Pattern {
        Pattern { text: text.into(), syntax, ignore_case: false, limit: usize::MAX, reverse: false }
    }

    /// Exactly this text.
    pub fn literal(text: impl AsRef<[u8]>) -> Pattern {
        Pattern::new(Syntax::Literal, text.as_ref())
    }

    /// A regular expression in the syntax of the `regex` crate. As in Awkward Array, `\d`, `\s`, `\w` and `\b` know
    /// only ASCII.
    pub fn regex(expression: impl AsRef<[u8]>) -> Pattern {
        Pattern::new(Syntax::Regex, expression.as_ref())
    }

    /// A run of whitespace.
    pub fn whitespace() -> Pattern {
        Pattern::new(Syntax::Whitespace, b"")
    }

    /// Whether upper and lower case match each other. By default they do not.
    pub fn ignore_case(self, ignore_case: bool) -> Pattern {
        Pattern { ignore_case, ..self }
    }

    /// The most matches in one string that are replaced or split at. By default, all.
    pub fn limit(self, limit: usize) -> Pattern {
        Pattern { limit, ..self }
    }

    /// Whether a split takes its matches from the end of the string. By default it does not.
    pub fn reverse(self, reverse: bool) -> Pattern {
        Pattern { reverse, ..self }
    }

    /// Its bytes, if comparing bytes finds it.
    pub(super) fn exact(&self) -> Option<&[u8]> {
        (self.syntax == Syntax::Literal && !self.ignore_case).then_some(&self.text)
    }

    /// It as a regular expression.
    pub(super) fn expression(&self, utf8: bool) -> String {
        let mut source = String::new();
        let mut characters = self.characters(utf8).into_iter();
        while let Some(c) = characters.next() {
            match (self.syntax, c) {
                (Syntax::Regex, '\\') => source += &characters.next().map_or("\\".into(), ascii_escape),
                (Syntax::Regex, _) if c.is_ascii() => source.push(c),
                _ => source += &escaped(c),
            }
        }
        if self.syntax == Syntax::Whitespace {
            source = format!("[{}]+", whitespace(utf8).chars().map(escaped).collect::<String>());
        }
        source
    }

    /// It as a SQL `LIKE` pattern, in which `%` is any run of characters, `_` any one, and `\` an escape.
    pub(super) fn like_expression(&self, utf8: bool) -> String {
        let mut source = String::new();
        let mut characters = self.characters(utf8).into_iter();
        while let Some(c) = characters.next() {
            source += &match c {
                '%' => ".*".into(),
                '_' => ".".into(),
                '\\' => characters.next().map(escaped).unwrap_or_default(),
                _ => escaped(c),
            };
        }
        format!("^(?s:{source})$")
    }

    pub(super) fn compile(&self, expression: &str, utf8: bool) -> Result<Regex> {
        let regex = RegexBuilder::new(expression).unicode(utf8).case_insensitive(self.ignore_case).build();
        regex
            .map_err(|cause| error!(Value, "{:?} is not a valid pattern: {cause}", String::from_utf8_lossy(&self.text)))
    }

    pub(super) fn regex_for(&self, utf8: bool) -> Result<Regex> {
        self.compile(&self.expression(utf8), utf8)
    }

    fn characters(&self, utf8: bool) -> Vec<char> {
        if utf8 {
            String::from_utf8_lossy(&self.text).chars().collect()
        } else {
            self.text.iter().map(|&byte| byte.into()).collect()
        }
    }
}

/// Without Unicode, `\xFF` is that byte; with it, that character.
fn escaped(c: char) -> String {
    match u8::try_from(c) {
        Ok(byte) if !byte.is_ascii_alphanumeric() => format!("\\x{byte:02X}"),
        _ => c.into(),
    }
}

fn ascii_escape(c: char) -> String {
    match c {
        'd' => "[0-9]".into(),
        'D' => "[^0-9]".into(),
        's' => "[\\t\\n\\f\\r ]".into(),
        'S' => "[^\\t\\n\\f\\r ]".into(),
        'w' => "[[:word:]]".into(),
        'W' => "[[:^word:]]".into(),
        'b' | 'B' => format!("(?-u:\\{c})"),
        _ if c.is_ascii_alphanumeric() => format!("\\{c}"),
        _ => escaped(c),
    }
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Pattern {
        Pattern::literal(text)
    }
}

impl From<String> for Pattern {
    fn from(text: String) -> Pattern {
        text.as_str().into()
    }
}

impl From<&String> for Pattern {
    fn from(text: &String) -> Pattern {
        text.as_str().into()
    }
}

impl From<&[u8]> for Pattern {
    fn from(bytes: &[u8]) -> Pattern {
        Pattern::literal(bytes)
    }
}
