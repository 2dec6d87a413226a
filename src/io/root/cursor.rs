//! ROOT's big-endian serialisation. Nothing is allocated for a declared size before its bytes are seen to be there.

use crate::error::{Error, Result, error};

/// Marks a word as the number of bytes that follow it.
const IS_BYTE_COUNT: usize = 0x4000_0000;
const IS_CLASS: usize = 0x8000_0000;
const IS_NEW_CLASS: usize = 0xffff_ffff;
/// A `TObject` with this bit has two more bytes.
const IS_REFERENCED: u64 = 0x10;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// What is left to read.
    pub rest: &'a [u8],
    /// The record in which references are places, and the size of the key before it, which they count too.
    record: &'a [u8],
    key_size: usize,
}

/// What a pointer leads to.
pub(super) struct Object<'a> {
    pub class: &'a [u8],
    pub bytes: Cursor<'a>,
}

/// Tells the objects of one record apart, however they were reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Identity(usize);

impl Object<'_> {
    pub fn identity(&self) -> Identity {
        Identity(self.bytes.rest.as_ptr().addr())
    }
}

#[cold]
pub(super) fn damaged() -> Error {
    error!(Format, "the ROOT file is damaged: the parts of a record do not fit its size")
}

impl<'a> Cursor<'a> {
    pub fn new(record: &'a [u8]) -> Cursor<'a> {
        Cursor::after_key(record, 0)
    }

    pub fn after_key(record: &'a [u8], key_size: usize) -> Cursor<'a> {
        Cursor { rest: record, record, key_size }
    }

    pub fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).ok_or_else(damaged)
    }

    pub fn number(&mut self, width: usize) -> Result<u64> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A number of four bytes.
    pub fn count(&mut self) -> Result<usize> {
        Ok(self.number(4)? as usize)
    }

    pub fn numbers(&mut self, count: usize, width: usize) -> Result<Vec<u64>> {
        let bytes = self.take(count.saturating_mul(width))?;
        bytes.chunks(width).map(|number| Cursor::new(number).number(width)).collect()
    }

    /// An array that a class holds by pointer, after the byte that says whether the pointer is null.
    pub fn pointed_numbers(&mut self, count: usize, width: usize) -> Result<Vec<u64>> {
        if self.number(1)? == 0 { Ok(Vec::new()) } else { self.numbers(count, width) }
    }

    pub fn string(&mut self) -> Result<&'a [u8]> {
        let size = match self.number(1)? {
            255 => self.count()?,
            short => short as usize,
        };
        self.take(size)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.string()?).into())
    }

    /// Passes over the members of one class, and gives its version and those members.
    pub fn class(&mut self) -> Result<(u64, Cursor<'a>)> {
        let mut members = self.counted()?;
        Ok((members.number(2)?, members))
    }

    /// The name and title of a `TNamed`.
    pub fn named(&mut self) -> Result<(String, String)> {
        let mut members = self.derived()?;
        Ok((members.text()?, members.text()?))
    }

    /// The items of a `TObjArray`.
    pub fn objects(&mut self) -> Result<Vec<Option<Object<'a>>>> {
        let mut members = self.derived()?;
        let (_name, count, _first_index) = (members.string()?, members.count()?, members.count()?);
        (0..count).map(|_| members.pointer()).collect()
    }

    /// The items of a `TList`.
    pub fn list(&mut self) -> Result<Vec<Option<Object<'a>>>> {
        let mut members = self.derived()?;
        let (_name, count) = (members.string()?, members.count()?);
        (0..count).map(|_| members.pointer().and_then(|item| members.string().map(|_option| item))).collect()
    }

    /// A pointer is null, or an object, or the place of an object that was written earlier.
    pub fn pointer(&mut self) -> Result<Option<Object<'a>>> {
        let word = { *self }.count()?;
        if word & IS_BYTE_COUNT != 0 {
            return self.object().map(Some);
        }
        self.take(4)?;
        (word != 0).then(|| self.at(word)?.object()).transpose()
    }

    /// A class's name is written once, and later objects give its place.
    fn object(&mut self) -> Result<Object<'a>> {
        let mut bytes = self.counted()?;
        let class = match { bytes }.count()? {
            IS_NEW_CLASS => bytes.class_name()?,
            _ => self.at(bytes.count()? ^ IS_CLASS)?.class_name()?,
        };
        Ok(Object { class, bytes })
    }

    fn class_name(&mut self) -> Result<&'a [u8]> {
        self.take(4)?;
        let size = self.rest.iter().take(1000).position(|&byte| byte == 0).ok_or_else(damaged)?;
        Ok(&self.take(size + 1)?[..size])
    }

    /// References are 2 too high, so that none is 0 or 1.
    fn at(&self, reference: usize) -> Result<Cursor<'a>> {
        let rest = reference.checked_sub(self.key_size + 2).and_then(|place| self.record.get(place..));
        Ok(Cursor { rest: rest.ok_or_else(damaged)?, ..*self })
    }

    /// Passes over bytes that start with their number, and gives them.
    pub fn counted(&mut self) -> Result<Cursor<'a>> {
        let size = self.count()? ^ IS_BYTE_COUNT;
        Ok(Cursor { rest: self.take(size)?, ..*self })
    }

    /// The members of a class that derives from `TObject`, after those of the `TObject`.
    fn derived(&mut self) -> Result<Cursor<'a>> {
        let (_, mut members) = self.class()?;
        members.object_base().map(|_| members)
    }

    /// The id and the bits of a `TObject`.
    pub fn object_base(&mut self) -> Result<(u64, u64)> {
        let has_byte_count = (self.number(2)? as usize) << 16 & IS_BYTE_COUNT != 0;
        self.take(if has_byte_count { 4 } else { 0 })?;
        Ok((self.number(4)?, self.object_bits()?))
    }

    pub fn object_bits(&mut self) -> Result<u64> {
        let bits = self.number(4)?;
        self.take(if bits & IS_REFERENCED == 0 { 0 } else { 2 }).map(|_| bits)
    }

    /// Passes over a pointer without following it.
    pub fn skip_pointer(&mut self) -> Result<()> {
        if { *self }.count()? & IS_BYTE_COUNT == 0 { self.take(4).map(drop) } else { self.counted().map(drop) }
    }

    pub fn require_end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(damaged()) }
    }
}
