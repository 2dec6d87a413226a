//! Splits source into words, and skips comments.

use super::CompileError;
use super::error::Location;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty at the end of the source.
    pub word: &'a str,
    pub offset: usize,
}

#[derive(Clone)]
pub struct Tokens<'a> {
    source: &'a str,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Tokens<'a> {
        Tokens { source, rest: source }
    }

    pub fn error(&self, token: Token, cause: &str) -> CompileError {
        let word = if token.word.is_empty() { "the end".into() } else { format!("`{}`", token.word.escape_debug()) };
        CompileError { location: Location::of(self.source, token.offset), cause: format!("{word} {cause}") }
    }

    pub fn next(&mut self) -> Result<Token<'a>, CompileError> {
        loop {
            let token = self.word();
            match token.word {
                "\\" => self.rest = self.rest.trim_start_matches(|letter| letter != '\n'),
                "(" => self.skip_comment(token)?,
                _ => return Ok(token),
            }
        }
    }

    /// The text after `s"` or `."` and one space, up to a quote that no backslash precedes.
    pub fn string(&mut self, opener: Token) -> Result<String, CompileError> {
        let mut letters = self.rest.chars();
        letters.next();
        let text = letters.as_str();
        let end = text.match_indices('"').map(|(end, _)| end).find(|&end| !text[..end].ends_with('\\'));
        let end = end.ok_or_else(|| self.error(opener, "has no closing quote"))?;
        self.rest = &text[end + 1..];
        Ok(text[..end].replace("\\\"", "\""))
    }

    fn word(&mut self) -> Token<'a> {
        let start = self.rest.trim_start();
        let (word, rest) = start.split_at(start.find(char::is_whitespace).unwrap_or(start.len()));
        self.rest = rest;
        Token { word, offset: self.source.len() - start.len() }
    }

    fn skip_comment(&mut self, opener: Token) -> Result<(), CompileError> {
        let mut depth = 1usize;
        while depth > 0 {
            match self.word().word {
                "(" => depth += 1,
                ")" => depth -= 1,
                "" => return Err(self.error(opener, "has no closing `)`")),
                _ => {}
            }
        }
        Ok(())
    }
}
