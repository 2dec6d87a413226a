//! JSON files, which take more than the text of [`Array::from_json`](crate::Array::from_json) does.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use super::JsonOptions;
use super::non_finite::{needs_escapes, with_names_as_numbers, with_stand_ins};
use super::read::{Documents, parse};
use super::write::{Text, write};
use crate::device::require_memory;
use crate::error::{Result, error};
use crate::io::file::{Role, io_error};
use crate::io::partial::Partial;
use crate::io::source::Input;
use crate::io::table::{Reader, Table};
use crate::layout::Host;

struct Parsed {
    items: Host,
    scalar: bool,
}

pub(in crate::io) fn open(input: &Input, options: &JsonOptions, role: Role) -> Result<Arc<dyn Reader>> {
    let bytes = input.read(0, input.size())?;
    let text = decoded(&bytes)?;
    let is_blank_part = role == Role::Part && text.trim_start_matches('\u{feff}').trim().is_empty();
    let documents = if options.line_delimited || is_blank_part { Documents::Lines } else { Documents::Either };
    let (text, stand_ins, is_marked) = with_stand_ins(&text)?;
    let (items, scalar) = parse(&text, &JsonOptions { stand_ins, ..options.clone() }, documents)?;
    let items = if is_marked { items } else { with_names_as_numbers(&items) };
    Ok(Arc::new(Parsed { items, scalar: scalar && role == Role::Whole }))
}

/// UTF-8, unless a byte-order mark says otherwise.
pub(in crate::io) fn decoded(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        require_memory(3 * units.len())?;
        let (pairs, odd) = units.as_chunks();
        let text = String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit))).ok().filter(|_| odd.is_empty());
        text.map(Cow::Owned).ok_or_else(|| error!(Format, "the text is not valid UTF-16"))
    };
    match bytes {
        [0xff, 0xfe, units @ ..] => return utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => return utf16(units, u16::from_be_bytes),
        _ => {}
    }
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|cause| {
        let mut lines = bytes[..cause.valid_up_to()].rsplit(|&byte| byte == b'\n');
        let column = lines.next().map_or(0, <[u8]>::len) + 1;
        error!(Format, "the text is not UTF-8 at line {} column {column}", lines.count() + 1)
    })
}

impl Reader for Parsed {
    fn bounds(&self) -> Vec<usize> {
        vec![self.items.len()]
    }

    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let items = if rows.len() == self.items.len() { self.items.clone() } else { self.items.window(rows)? };
        Ok(Table { scalar: self.scalar, ..Table::in_memory(&items) })
    }
}

pub(in crate::io) struct FileWriter {
    out: Partial,
    options: JsonOptions,
    /// What closes the file.
    ending: &'static [u8],
}

impl FileWriter {
    /// Writes the first array. If more may follow, it is not empty.
    pub fn new(
        (host, scalar): (&Host, bool),
        options: JsonOptions,
        may_grow: bool,
        mut out: Partial,
    ) -> Result<FileWriter> {
        // What later rows need cannot be known, and one file has one spelling.
        let options = JsonOptions { escapes_non_finite: may_grow || needs_escapes(host), ..options };
        if !may_grow || options.line_delimited {
            write(host, scalar, &options, &mut out)?;
            return Ok(FileWriter { out, ending: if options.line_delimited { b"" } else { b"\n" }, options });
        }
        let mut writer = FileWriter { out, options, ending: b"]\n" };
        writer.continue_list(b'[', host).map(|()| writer)
    }

    /// The array is not empty.
    pub fn write(&mut self, host: &Host) -> Result<()> {
        if self.options.line_delimited {
            write(host, false, &self.options, &mut self.out)
        } else {
            self.continue_list(b',', host)
        }
    }

    /// Writes a list with something else for its opening bracket, and without its closing one.
    fn continue_list(&mut self, opening: u8, host: &Host) -> Result<()> {
        let mut text = Text::default();
        write(host, false, &self.options, &mut text)?;
        text.0[0] = opening;
        self.out.write_all(&text.0[..text.0.len() - 1]).map_err(io_error)
    }

    pub fn finish(mut self) -> Result<Partial> {
        self.out.write_all(self.ending).map(|()| self.out).map_err(io_error)
    }
}
