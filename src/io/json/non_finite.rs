//! NaN and the infinities in files, though JSON has none.
//!
//! | text | is read as |
//! |---|---|
//! | `NaN`, which Python writes | a number |
//! | `"NaN"`, which gawky writes | a number where it stands among numbers and no other strings |
//! | `"\u004eaN"` | a number, always |
//! | `"Na\u004e"` | a string, always |
//!
//! To any other parser the last three are the same string. gawky writes the last two only where the second would be
//! misread: in a column that has no finite number, or in a union.

use std::borrow::Cow;
use std::sync::Arc;

use crate::device::require_memory;
use crate::error::Result;
use crate::layout::{Host, Item};
use crate::types::{Class, DType, Parameters};

pub(super) const VALUES: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
pub(super) const NAMES: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
pub(super) const AS_NUMBERS: [&str; 3] = [r#""\u004eaN""#, r#""\u0049nfinity""#, r#""-\u0049nfinity""#];
pub(super) const AS_STRINGS: [&str; 3] = [r#""Na\u004e""#, r#""Infinit\u0079""#, r#""-Infinit\u0079""#];

/// Strings that were put in a text in place of numbers, known by their addresses in it, so that no other can pass for one.
#[derive(Clone, Debug, Default)]
pub(super) struct StandIns(Arc<[usize]>);

impl StandIns {
    #[inline]
    pub fn number(&self, text: &str) -> Option<f64> {
        self.0.binary_search(&text.as_ptr().addr()).ok().map(|_| VALUES[usize::from(text.as_bytes()[0] - b'0')])
    }
}

/// A text that a strict parser takes, with every character in its place, so that errors name the right column. The
/// last part tells whether the writer has marked what is a number and what a string.
pub(super) fn with_stand_ins(text: &str) -> Result<(Cow<'_, str>, StandIns, bool)> {
    if !["NaN", "Infinit", r"\u004"].iter().any(|sign| text.contains(sign)) {
        return Ok((text.into(), StandIns::default(), false));
    }
    require_memory(text.len().saturating_mul(3))?;
    let (mut bytes, mut places, mut is_marked, mut at) = (text.as_bytes().to_vec(), Vec::new(), false, 0);
    while let Some(skipped) = bytes[at..].iter().position(|byte| matches!(byte, b'"' | b'N' | b'I' | b'-')) {
        at += skipped;
        let rest = &text[at..];
        let spellings = if bytes[at] == b'"' { AS_NUMBERS } else { NAMES };
        let token = &mut bytes[at..][..token_length(rest, &spellings)];
        is_marked |= AS_STRINGS.iter().chain(&AS_NUMBERS).any(|marked| marked.as_bytes() == token);
        let number = spellings.iter().position(|spelling| spelling.as_bytes() == token);
        // A key stays what it is: an error, or a string.
        if let Some(number) = number.filter(|_| !rest[token.len()..].trim_start().starts_with(':')) {
            token.fill(b' ');
            token[..3].copy_from_slice(&[b'"', b'0' + number as u8, b'"']);
            places.push(at + 1);
        }
        at += token.len();
    }
    let text = String::from_utf8(bytes).expect("only ASCII was replaced");
    let addresses = places.iter().map(|place| text.as_ptr().addr() + place).collect();
    Ok((text.into(), StandIns(addresses), is_marked))
}

/// The length of the string or the spelling that `text` starts with, or else 1.
fn token_length(text: &str, spellings: &[&str]) -> usize {
    let Some(inside) = text.strip_prefix('"') else {
        return spellings.iter().find(|spelling| text.starts_with(**spelling)).map_or(1, |spelling| spelling.len());
    };
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let was_escaped = std::mem::replace(&mut is_escaped, byte == b'\\');
        is_escaped &= !was_escaped;
        byte == b'"' && !was_escaped
    };
    inside.bytes().position(is_end).map_or(text.len(), |end| end + 2)
}

/// Where a union has numbers, and only these names for strings, the strings become numbers, which merge with the others.
pub(super) fn with_names_as_numbers(host: &Host) -> Host {
    let is_union = matches!(host.class, Class::Union { .. });
    let is_number = |member: &Host| match &present(member).class {
        Class::Numpy { dtype, .. } => *dtype != DType::Bool,
        _ => false,
    };
    let is_beside_numbers = is_union && host.contents.iter().any(|member| is_number(member));
    let content = |content: &Arc<Host>| {
        let numbers = if is_beside_numbers { as_numbers(content) } else { None };
        Arc::new(numbers.unwrap_or_else(|| with_names_as_numbers(content)))
    };
    Host { contents: host.contents.iter().map(content).collect(), ..host.clone() }
}

fn present(member: &Host) -> &Host {
    let is_option = matches!(member.class, Class::IndexedOption { .. } | Class::ByteMasked { .. } | Class::Unmasked);
    if is_option { &member.contents[0] } else { member }
}

fn as_numbers(member: &Host) -> Option<Host> {
    let strings = Some(present(member)).filter(|it| it.parameters.text(Parameters::ARRAY) == Some("string"))?;
    let number = |item| match item {
        Item::String(text) => NAMES.iter().position(|name| name.as_bytes() == text).map(|place| VALUES[place]),
        _ => None,
    };
    let numbers = Host::numbers(DType::Float64, strings.items().map(number).collect::<Option<Vec<f64>>>()?);
    Some(if std::ptr::eq(strings, member) {
        numbers
    } else {
        Host { contents: vec![numbers.into()], ..member.clone() }
    })
}

/// Whether the plain names might be misread. A zero does not count as a finite number, since it may lie under a mask.
pub(super) fn needs_escapes(host: &Host) -> bool {
    host.nodes().into_iter().any(|node| match &node.class {
        Class::Union { .. } => true,
        Class::Numpy { dtype, .. } if dtype.storage().is_float() => {
            let numbers = || node.buffers[0].scalars().map(|number| number.as_float());
            let has_finite = !dtype.is_complex() && numbers().any(|number| number.is_finite() && number != 0.0);
            !has_finite && numbers().any(|number| !number.is_finite())
        }
        _ => false,
    })
}
