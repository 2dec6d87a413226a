//! Printing: the first values, the device and the type.

use std::fmt::{self, Formatter};

use super::Array;
use crate::error::Result;
use crate::layout::{Item, Packing};
use crate::plan::Domain;
use crate::types::field_label;

/// Characters of values, unless the format has a precision.
const DEFAULT_WIDTH: usize = 80;

impl Array {
    /// About `width` characters of values. Only the rows that could fit are computed and read.
    fn values_text(&self, width: usize) -> Result<String> {
        let mut text = Text { written: String::new(), width };
        if self.is_scalar()? {
            text.item(self.to_host(Packing::Packed)?.item(0));
        } else {
            let shown = Domain::rows(self.len()?.min(width / 3 + 2));
            let head = self.record("print", |_, layout| Ok(layout.take_at(&shown.position())));
            text.item(Item::List(head.to_host(Packing::Packed)?.items()));
        }
        Ok(text.written)
    }
}

struct Text {
    written: String,
    width: usize,
}

impl Text {
    fn item(&mut self, item: Item) {
        let room = self.width.saturating_sub(self.written.len()).max(8);
        let cut = |bytes: &[u8]| if bytes.len() > room { "..." } else { "" };
        match item {
            Item::Missing => self.written += "None",
            Item::Number(number) => self.written += &number.to_string(),
            Item::Complex(real, imaginary) => {
                let sign = if imaginary.as_float().is_sign_negative() { "" } else { "+" };
                self.written += &format!("{real}{sign}{imaginary}j");
            }
            // Escaped, so that a terminal shows control characters and does not obey them.
            Item::String(bytes) => {
                self.written +=
                    &format!("{:?}{}", String::from_utf8_lossy(&bytes[..room.min(bytes.len())]), cut(bytes));
            }
            Item::Bytes(bytes) => {
                self.written += &format!("b\"{}\"{}", bytes[..room.min(bytes.len())].escape_ascii(), cut(bytes));
            }
            Item::List(items) => self.sequence("[]", items.map(|item| (None, item))),
            Item::Record(None, fields) => self.sequence("()", fields.map(|field| (None, field))),
            Item::Record(Some(names), fields) => self.sequence("{}", names.iter().map(Some).zip(fields)),
        }
    }

    fn sequence<'a>(&mut self, brackets: &str, items: impl Iterator<Item = (Option<&'a String>, Item<'a>)>) {
        self.written += &brackets[..1];
        for (place, (name, item)) in items.enumerate() {
            self.written += if place > 0 { ", " } else { "" };
            if self.written.len() >= self.width {
                self.written += "...";
                break;
            }
            self.written.extend(name.map(|name| field_label(name) + ": "));
            self.item(item);
        }
        self.written += &brackets[1..];
    }
}

/// The values, cut short after 80 characters or after the format's precision: `{:.200}`. It evaluates what it shows,
/// and shows the error if that fails.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.values_text(f.precision().unwrap_or(DEFAULT_WIDTH)) {
            Ok(text) => f.write_str(&text),
            Err(error) => write!(f, "<error: {error}>"),
        }
    }
}

/// The values with the type, and the device if it is a GPU: `<Array:cuda [3, 0, 1] type='3 * int64'>`.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = || -> Result<String> {
            let device = self.device()?;
            let place = if device.is_gpu() { format!(":{}", device.kind().name()) } else { String::new() };
            let values = self.values_text(f.precision().unwrap_or(DEFAULT_WIDTH))?;
            Ok(format!("<Array{place} {values} type='{}'>", self.array_type()?))
        };
        let text = text().unwrap_or_else(|error| format!("<Array error: {error}>"));
        f.write_str(&text)
    }
}
