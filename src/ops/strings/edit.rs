//! Measuring, cutting, trimming and padding, all on the device.

use super::classify::whitespace;
use super::text::Characters;
use super::{Strings, Text, example};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{LONGEST_LIST, Layout};
use crate::ops::Span;
use crate::plan::{Binary, Fold, Node, Segments};
use crate::types::Storage;

/// The ends of a string that an operation works at.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
    Both,
}

impl Strings {
    /// The number of characters in each.
    #[doc = example!(r#"["été", ""]"#, "length()", "[3,0]")]
    #[track_caller]
    pub fn length(&self) -> Array {
        self.each("str.length", |_, text| Ok(Layout::leaf(text.characters().lists.counts().cast(Storage::I64))))
    }

    /// A range of the characters of each, with Python's meaning. A [`Span`] also has a step.
    #[doc = example!(r#"["αβγδ"]"#, "slice(1..3)", r#"["βγ"]"#)]
    #[track_caller]
    pub fn slice(&self, range: impl Into<Span>) -> Array {
        let span = range.into();
        self.each("str.slice", |_, text| sliced(text, span)?.layout())
    }

    /// The characters of each in reverse.
    #[doc = example!(r#"["αβγ"]"#, "reverse()", r#"["γβα"]"#)]
    #[track_caller]
    pub fn reverse(&self) -> Array {
        self.each("str.reverse", |_, text| sliced(text, Span::from(..).step(-1))?.layout())
    }

    /// Replaces the characters `[start:stop]` of each.
    #[doc = example!(r#"["abcd"]"#, r#"replace_slice(1, -1, "<>")"#, r#"["a<>d"]"#)]
    #[track_caller]
    pub fn replace_slice(&self, start: i64, stop: i64, replacement: impl AsRef<[u8]>) -> Array {
        self.each("str.replace_slice", |cx, text| {
            let characters = text.characters();
            let [start, stop] = byte_ends(text, &characters, Span::new(Some(start), Some(stop)));
            let middle = Text::literal(text.domain(), replacement.as_ref(), text.utf8)?;
            let parts = [text.between(&start.like(0), &start), middle, text.between(&stop, &text.sizes())];
            Text::joined(cx, &parts)?.layout()
        })
    }

    /// Removes any of some characters from both ends of each.
    #[doc = example!(r#"["-+a-b+"]"#, r#"trim("+-")"#, r#"["a-b"]"#)]
    #[track_caller]
    pub fn trim(&self, characters: impl AsRef<[u8]>) -> Array {
        self.trimmed("str.trim", Side::Both, Some(characters.as_ref()))
    }

    /// Removes any of some characters from the start of each.
    #[doc = example!(r#"["0070"]"#, r#"ltrim("0")"#, r#"["70"]"#)]
    #[track_caller]
    pub fn ltrim(&self, characters: impl AsRef<[u8]>) -> Array {
        self.trimmed("str.ltrim", Side::Left, Some(characters.as_ref()))
    }

    /// Removes any of some characters from the end of each.
    #[doc = example!(r#"["0070"]"#, r#"rtrim("0")"#, r#"["007"]"#)]
    #[track_caller]
    pub fn rtrim(&self, characters: impl AsRef<[u8]>) -> Array {
        self.trimmed("str.rtrim", Side::Right, Some(characters.as_ref()))
    }

    /// Removes whitespace from both ends of each.
    #[doc = example!(r#"[" a b\n"]"#, "trim_whitespace()", r#"["a b"]"#)]
    #[track_caller]
    pub fn trim_whitespace(&self) -> Array {
        self.trimmed("str.trim_whitespace", Side::Both, None)
    }

    /// Removes whitespace from the start of each.
    #[doc = example!(r#"[" a "]"#, "ltrim_whitespace()", r#"["a "]"#)]
    #[track_caller]
    pub fn ltrim_whitespace(&self) -> Array {
        self.trimmed("str.ltrim_whitespace", Side::Left, None)
    }

    /// Removes whitespace from the end of each.
    #[doc = example!(r#"[" a "]"#, "rtrim_whitespace()", r#"[" a"]"#)]
    #[track_caller]
    pub fn rtrim_whitespace(&self) -> Array {
        self.trimmed("str.rtrim_whitespace", Side::Right, None)
    }

    /// Pads the start of each with one character, up to a width.
    #[doc = example!(r#"["7"]"#, r#"lpad(3, "0")"#, r#"["007"]"#)]
    #[track_caller]
    pub fn lpad(&self, width: i64, padding: impl AsRef<[u8]>) -> Array {
        self.padded("str.lpad", Side::Left, width, padding.as_ref())
    }

    /// Pads the end of each with one character, up to a width.
    #[doc = example!(r#"["7"]"#, r#"rpad(3, "0")"#, r#"["700"]"#)]
    #[track_caller]
    pub fn rpad(&self, width: i64, padding: impl AsRef<[u8]>) -> Array {
        self.padded("str.rpad", Side::Right, width, padding.as_ref())
    }

    /// Pads both ends of each with one character, up to a width. An odd one goes at the end.
    #[doc = example!(r#"["a"]"#, r#"center(4, "*")"#, r#"["*a**"]"#)]
    #[track_caller]
    pub fn center(&self, width: i64, padding: impl AsRef<[u8]>) -> Array {
        self.padded("str.center", Side::Both, width, padding.as_ref())
    }

    #[track_caller]
    fn trimmed(&self, operation: &'static str, side: Side, unwanted: Option<&[u8]>) -> Array {
        self.each(operation, |_, text| {
            let unwanted = split(unwanted.unwrap_or(whitespace(text.utf8).as_bytes()), text.utf8)?;
            let Characters { lists, starts, widths } = text.characters();
            let append = |code: Node, step| {
                let byte = text.byte_at(&starts.add(&starts.like(step))).cast(Storage::U32);
                widths.gt(&widths.like(step)).select(&code.binary(Binary::Shl, &code.like(8)).or(&byte), &code)
            };
            let codes = (0..if text.utf8 { 4 } else { 1 }).fold(Node::constant(lists.inner(), 0u32), append);
            let tries = Segments::new(lists.inner(), &lists.inner().regular(unwanted.len()));
            let unwanted = Node::from_host(unwanted).take(&tries.local());
            let kept = tries.reduce(Fold::Min, &codes.spread(tries.inner()).not_equal(&unwanted));

            let first = lists.reduce(Fold::Min, &kept.select(&starts, &starts.like(LONGEST_LIST)));
            let last = lists.reduce(Fold::Max, &kept.select(&starts.add(&widths), &starts.like(0))).max_int(0);
            let stop = if side == Side::Left { text.sizes() } else { last };
            text.between(&if side == Side::Right { stop.like(0) } else { first.minimum(&stop) }, &stop).layout()
        })
    }

    #[track_caller]
    fn padded(&self, operation: &'static str, side: Side, width: i64, padding: &[u8]) -> Array {
        self.each(operation, |cx, text| {
            if split(padding, text.utf8)?.len() != 1 {
                fail!(Value, "the padding must be one character, not {:?}", String::from_utf8_lossy(padding));
            }
            let lengths = text.characters().lists.counts().cast(Storage::I64);
            let missing = Node::scalar(text.domain(), width.max(0)).sub(&lengths).max_int(0);
            let before = match side {
                Side::Left => missing.clone(),
                Side::Right => missing.like(0),
                Side::Both => missing.binary(Binary::Shr, &missing.like(1)),
            };
            let padding = Text::literal(text.domain(), padding, text.utf8)?;
            let parts = [padding.repeated(cx, &before)?, text.clone(), padding.repeated(cx, &missing.sub(&before))?];
            Text::joined(cx, &parts)?.layout()
        })
    }
}

/// Each character's bytes as one big-endian number.
fn split(bytes: &[u8], utf8: bool) -> Result<Vec<u32>> {
    let code = |c: char| c.encode_utf8(&mut [0; 4]).bytes().fold(0, |code, byte| code << 8 | u32::from(byte));
    match str::from_utf8(bytes) {
        _ if !utf8 => Ok(bytes.iter().map(|&byte| byte.into()).collect()),
        Ok(text) => Ok(text.chars().map(code).collect()),
        Err(_) => fail!(Value, "the characters are not UTF-8, and the strings are"),
    }
}

/// The places in bytes where a span with a step of 1 starts and stops.
fn byte_ends(text: &Text, characters: &Characters, span: Span) -> [Node; 2] {
    let run = span.within(&characters.lists.counts());
    [run.first.clone(), run.first.add(&run.counts)].map(|end| text.byte_place(characters, &end))
}

fn sliced(text: &Text, span: Span) -> Result<Text> {
    if span.step == 0 {
        fail!(Value, "the step cannot be 0");
    }
    let characters = text.characters();
    if span.step == 1 {
        let [start, stop] = byte_ends(text, &characters, span);
        return Ok(text.between(&start, &stop));
    }
    let run = span.within(&characters.lists.counts());
    let chosen = Segments::with_counts(&run.counts);
    let places = run.place(&run.first.spread(chosen.inner()), &chosen.local());
    let bytes = Segments::with_counts(&characters.widths.pick(text.domain(), &places));
    let from = characters.starts.pick(text.domain(), &places).spread(bytes.inner()).add(&bytes.local());
    Text::packed(&Segments::new(text.domain(), bytes.inner()), text.byte_at(&from), text.utf8)
}
