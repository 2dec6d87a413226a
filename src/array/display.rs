//! Printing: the first values, the device and the type.

use std::fmt::{self, Alignment, Formatter};

use super::Array;
use crate::error::Result;
use crate::layout::{Host, Item, Packing};
use crate::plan::{Domain, Scalar};
use crate::types::field_label;

/// Characters of values, unless the format has a width.
const DEFAULT_WIDTH: usize = 80;
/// The most rows in the alternate form.
const SHOWN_ROWS: usize = 20;

impl Array {
    /// About a line of values. Only the rows that could fit are computed and read.
    fn line(&self, format: &Formatter) -> Result<String> {
        let shown = format.width().unwrap_or(DEFAULT_WIDTH) / 3 + 2;
        Ok(match self.is_scalar()? {
            true => Text::of(self.readable().to_host(Packing::Packed)?.item(0), format),
            false => Text::of(Item::List(self.head(shown)?.items()), format),
        })
    }

    fn lines(&self, format: &Formatter) -> Result<String> {
        let hidden = self.len()?.saturating_sub(SHOWN_ROWS);
        let rest = (hidden > 0).then(|| format!("... and {hidden} more"));
        Ok(self.head(SHOWN_ROWS)?.items().map(|row| Text::of(row, format)).chain(rest).collect::<Vec<_>>().join("\n"))
    }

    fn head(&self, most: usize) -> Result<Host> {
        let shown = Domain::rows(self.len()?.min(most));
        self.record("print", |_, layout| Ok(layout.take_at(&shown.position()))).readable().to_host(Packing::Packed)
    }

    fn display(&self, format: &Formatter) -> Result<String> {
        if !self.is_scalar()? {
            return if format.alternate() { self.lines(format) } else { self.line(format) };
        }
        let (text, width) = (self.line(format)?, format.width().unwrap_or(0));
        Ok(match format.align() {
            _ if self.dtype()?.is_none() => text,
            Some(Alignment::Left) => format!("{text:<width$}"),
            Some(Alignment::Center) => format!("{text:^width$}"),
            _ => format!("{text:>width$}"),
        })
    }
}

struct Text {
    written: String,
    width: usize,
    decimals: Option<usize>,
}

impl Text {
    fn of(item: Item, format: &Formatter) -> String {
        let width = format.width().unwrap_or(DEFAULT_WIDTH);
        let mut text = Text { written: String::new(), width, decimals: format.precision() };
        text.item(item);
        text.written
    }

    fn number(&self, number: Scalar) -> String {
        match self.decimals {
            Some(decimals) if number.dtype().is_float() => format!("{:.decimals$}", number.as_float()),
            _ => number.to_string(),
        }
    }

    fn item(&mut self, item: Item) {
        let room = self.width.saturating_sub(self.written.len()).max(8);
        let cut = |bytes: &[u8]| if bytes.len() > room { "..." } else { "" };
        match item {
            Item::Missing => self.written += "None",
            Item::Number(number) => self.written += &self.number(number),
            Item::Complex(real, imaginary) => {
                let sign = if imaginary.as_float().is_sign_negative() { "" } else { "+" };
                self.written += &format!("{}{sign}{}j", self.number(real), self.number(imaginary));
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

/// The first values. It evaluates what it shows, and shows the error if that fails.
///
/// | format | prints |
/// |---|---|
/// | `{}` | about 80 characters |
/// | `{:200}` | about 200; a single number is padded, as Rust's are |
/// | `{:.2}` | floats with two decimals |
/// | `{:#}` | the first 20 rows, each on a line |
///
/// ```
/// let x = gawky::Array::from_json("[[0.125, 2], []]")?;
/// assert_eq!(format!("{x:#.1}"), "[0.1, 2.0]\n[]");
/// assert_eq!(format!("{:6.1}", x.sum(gawky::Axis::All)), "   2.1");
/// # Ok::<(), gawky::Error>(())
/// ```
impl fmt::Display for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.display(f) {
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
            let values = self.line(f)?;
            Ok(format!("<Array{place} {values} type='{}'>", self.array_type()?))
        };
        let text = text().unwrap_or_else(|error| format!("<Array error: {error}>"));
        f.write_str(&text)
    }
}
