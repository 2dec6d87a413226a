//! Measuring, cutting, trimming and padding, all on the device.

use super::classify::whitespace;
use super::text::{Characters, MAX_UNROLLED_LENGTH, sized};
use super::{Strings, Text, example};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Layout, MAX_LIST_LENGTH};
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
            let (sizes, zero) = (text.sizes(), Node::constant(text.domain(), 0));
            let may_go = |place: &Node| {
                let byte = text.byte_at(place).cast(Storage::I32);
                is_among(&byte, unwanted.iter().copied().filter(|&code| code < 0x80)).or(&byte.ge(&byte.like(0x80)))
            };
            // A string whose ends plainly stay is not read further.
            let is_searched = match side {
                Side::Left => may_go(&zero),
                Side::Right => may_go(&sizes.sub(&sizes.like(1))),
                Side::Both => may_go(&zero).or(&may_go(&sizes.sub(&sizes.like(1)))),
            };
            let [first, last] = kept_ends(&Text { list: text.list.emptied_unless(&is_searched), ..*text }, &unwanted);
            let stop = if side == Side::Left { sizes } else { is_searched.select(&last, &sizes) };
            let start = if side == Side::Right { zero } else { is_searched.select(&first.minimum(&stop), &zero) };
            text.between(&start, &stop).layout()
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
            let size = |characters: &Node| {
                let characters = characters.minimum(&characters.like(MAX_LIST_LENGTH + 1));
                characters.mul(&Node::scalar(text.domain(), padding.len() as i64))
            };
            let lists = sized(cx, &size(&missing).add(&text.sizes().cast(Storage::I64)))?;
            let (inner, place) = (lists.inner(), lists.local());
            let own = place.sub(&size(&before).cast(Storage::I32).spread(inner));
            let (is_before, past) = (own.lt(&own.like(0)), own.sub(&text.sizes().spread(inner)));
            let filler = match *padding {
                [byte] => Node::scalar(inner, byte),
                _ => {
                    let place = is_before.select(&place, &past).modulo(&Node::scalar(inner, padding.len() as i32));
                    Node::from_host(padding.to_vec()).take(&place)
                }
            };
            let bytes = is_before.or(&past.ge(&past.like(0))).select(&filler, &text.byte_at(&own));
            Text::packed(&lists, bytes, text.utf8)?.layout()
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

/// Where the first character that is not among `unwanted` starts, and where the last stops. If there is none, the
/// first is past the end and the last at 0.
fn kept_ends(text: &Text, unwanted: &[u32]) -> [Node; 2] {
    let (lists, bytes) = text.bytes();
    let (bytes, places) = (bytes.cast(Storage::I32), lists.local());
    let widths = text.widths(&bytes, &places);
    let append = |code: Node, step: u32| {
        let byte = bytes.pick(lists.outer(), &places.add(&places.like(step.into())));
        widths.gt(&widths.like(step.into())).select(&code.mul(&code.like(0x100)).add(&byte), &code)
    };
    // The first bytes of a wider character are no character.
    let widest = unwanted.iter().map(|code| 4 - code.leading_zeros() / 8).max().unwrap_or(0);
    let codes = (1..widest).fold(bytes.clone(), append);
    let kept = text.starts_character(&bytes).and(&is_among(&codes, unwanted.iter().copied()).not());
    let first = lists.reduce(Fold::Min, &kept.select(&places, &places.like(MAX_LIST_LENGTH)));
    [first, lists.reduce(Fold::Max, &kept.select(&places.add(&widths), &places.like(0))).max_int(0)]
}

/// Whether each int32 has the bits of one of `set`.
fn is_among(codes: &Node, set: impl Iterator<Item = u32>) -> Node {
    let (domain, mut set) = (codes.domain(), set.map(u32::cast_signed).collect::<Vec<_>>());
    set.sort_unstable();
    let runs = set.chunk_by(|a, b| a.abs_diff(*b) <= 1).map(|run| (run[0], run[run.len() - 1]));
    let (lows, highs): (Vec<i32>, Vec<i32>) = runs.unzip();
    let is_within = |codes: &Node, [low, high]: [Node; 2]| low.le(codes).and(&codes.le(&high));
    if lows.len() <= MAX_UNROLLED_LENGTH {
        let runs = lows.into_iter().zip(highs).map(|ends| <[i32; 2]>::from(ends).map(|end| Node::scalar(domain, end)));
        return runs.fold(Node::constant(domain, false), |any, run| any.or(&is_within(codes, run)));
    }
    let tries = Segments::new(domain, &domain.regular(lows.len()));
    let run = [lows, highs].map(|ends| Node::from_host(ends).take(&tries.local()));
    tries.reduce(Fold::Max, &is_within(&codes.spread(tries.inner()), run))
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
    if span.step == 1 {
        let [start, stop] = byte_ends(text, &text.characters(), span);
        return Ok(text.between(&start, &stop));
    }
    if !text.utf8 {
        return stepped(text, span);
    }
    // In a string of ASCII each byte is a character, which spares finding them.
    let (lists, bytes) = text.bytes();
    let is_ascii = lists.reduce(Fold::Min, &bytes.lt(&bytes.like(0x80)));
    let others = stepped(&Text { list: text.list.emptied_unless(&is_ascii.not()), ..*text }, span)?;
    let run = span.within(&text.sizes());
    let chosen = Segments::with_counts(&is_ascii.select(&run.counts, &others.sizes()));
    let plain = text.byte_at(&run.place(&run.first.spread(chosen.inner()), &chosen.local()));
    Text::packed(&chosen, is_ascii.spread(chosen.inner()).select(&plain, &others.byte_at(&chosen.local())), true)
}

fn stepped(text: &Text, span: Span) -> Result<Text> {
    let characters = text.characters();
    let run = span.within(&characters.lists.counts());
    let chosen = Segments::with_counts(&run.counts);
    let places = run.place(&run.first.spread(chosen.inner()), &chosen.local());
    let bytes = Segments::with_counts(&characters.widths.pick(text.domain(), &places));
    let from = characters.starts.pick(text.domain(), &places).spread(bytes.inner()).add(&bytes.local());
    Text::packed(&Segments::new(text.domain(), bytes.inner()), text.byte_at(&from), text.utf8)
}
