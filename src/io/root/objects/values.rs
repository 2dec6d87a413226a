//! Values of one shape, as they are read from baskets into buffers.
//!
//! ROOT stores many objects either one after another, or member by member: first the `x` of all, then the `y` of all.
//! So everything here reads a run of values, which is a single one inside an object that is stored whole.

use std::ops::Range;

use bytes::Bytes;

use super::shape::{Counter, Extent, Header, Object, Shape};
use crate::device::reserve;
use crate::error::{Result, fail};
use crate::io::root::cursor::{Cursor, damaged};
use crate::io::root::forms::cannot_read;
use crate::plan::HostBuffer;
use crate::types::DType;

/// In the version of a frame.
const IS_MEMBERWISE: u64 = 0x4000;
/// In the bits of a `TRef`, which then ends with a string.
const HAS_UUID: u64 = 1 << 5;

pub struct Values<'a> {
    pub shape: &'a Shape,
    /// Big-endian numbers, or characters.
    bytes: Vec<u8>,
    /// Of lists or strings.
    offsets: Vec<i64>,
    /// The lengths of the next lists, if a member counts them.
    counts: Vec<usize>,
    pub parts: Vec<Values<'a>>,
}

/// For each branch that counts for the one being read, the running totals of its values.
pub type Totals<'a> = &'a [HostBuffer];

impl<'a> Values<'a> {
    pub fn new(shape: &'a Shape) -> Values<'a> {
        let parts = match shape {
            Shape::Array(_, item) | Shape::List(item) | Shape::Counted { item, .. } | Shape::Framed(item) => {
                vec![Values::new(item)]
            }
            Shape::Object(object) | Shape::Reference(object) | Shape::References(object) => {
                object.members.iter().map(|member| Values::new(&member.shape)).collect()
            }
            _ => Vec::new(),
        };
        Values { shape, bytes: Vec::new(), offsets: vec![0], counts: Vec::new(), parts }
    }

    /// Reads a run of `count` values.
    pub fn read(&mut self, bytes: &mut Cursor, count: usize, totals: Totals) -> Result<()> {
        let mut each = |read: &mut dyn FnMut(&mut Cursor) -> Result<()>| (0..count).try_for_each(|_| read(bytes));
        match *self.shape {
            Shape::Number(number) => number.read(bytes, count, &mut self.bytes),
            Shape::Text => each(&mut |bytes| self.push_text(bytes.string()?)),
            Shape::CString => each(&mut |bytes| bytes.count().and_then(|size| self.push_text(bytes.take(size)?))),
            Shape::Array(size, _) => self.parts[0].read(bytes, count.saturating_mul(size), totals),
            Shape::List(_) => (0..count).try_for_each(|_| {
                let length = bytes.count()?;
                self.read_list(bytes, length, totals)
            }),
            Shape::Counted { counter, is_pointer, .. } => (0..count).try_for_each(|place| {
                let is_null = is_pointer && bytes.number(1)? == 0;
                let length = if is_null { Some(0) } else { self.length(counter, place, totals) };
                self.read_list(bytes, length.ok_or_else(damaged)?, totals)
            }),
            Shape::Framed(_) => {
                let (version, mut inside) = bytes.class()?;
                if version & IS_MEMBERWISE == 0 {
                    self.parts[0].counts = std::mem::take(&mut self.counts);
                    self.parts[0].read(&mut inside, count, totals)?;
                } else {
                    let item_version = (version ^ IS_MEMBERWISE >= 8).then(|| inside.number(2)).transpose()?;
                    let checksum = (item_version == Some(0)).then(|| inside.number(4)).transpose()?;
                    self.parts[0].read_memberwise_lists(&mut inside, count, (item_version, checksum), totals)?;
                }
                inside.require_end()
            }
            Shape::Object(ref object) => (0..count).try_for_each(|_| self.read_object(object, bytes, totals)),
            Shape::ObjectBase => each(&mut |bytes| bytes.object_base().map(drop)),
            Shape::Reference(_) => each(&mut |bytes| {
                let (id, bits) = bytes.object_base()?;
                self.parts[0].bytes.extend((id as u32).to_be_bytes());
                if bits & HAS_UUID == 0 { bytes.take(2) } else { bytes.string() }.map(drop)
            }),
            Shape::References(_) => each(&mut |bytes| {
                let (_, mut inside) = bytes.class()?;
                inside.object_base()?;
                self.parts[0].read(&mut inside, 1, totals)?;
                let length = { inside }.count()?;
                self.parts[1].read(&mut inside, 1, totals)?;
                let _lower_bound_and_process = inside.take(6)?;
                self.parts[2].read_list(&mut inside, length, totals)?;
                inside.require_end()
            }),
            Shape::Unreadable(_, Extent::Frame) => bytes.counted().map(drop),
            Shape::Unreadable(_, Extent::Objects(length)) => {
                each(&mut |bytes| (0..length).try_for_each(|_| bytes.counted().map(drop)))
            }
            Shape::Unreadable(_, Extent::Pointers(length)) => {
                each(&mut |bytes| (0..length).try_for_each(|_| bytes.skip_pointer()))
            }
            Shape::Unreadable(ref kind, Extent::Unknown) => Err(cannot_read(kind)),
        }
    }

    /// Reads `count` objects that are stored member by member. So are their base classes, but not their members.
    pub fn read_memberwise(&mut self, bytes: &mut Cursor, count: usize, totals: Totals) -> Result<()> {
        let Shape::Object(object) = self.shape else { return self.read(bytes, count, totals) };
        for (place, member) in object.members.iter().enumerate() {
            self.pass_counts(&member.counter, place, count);
            // `TNamed` has code of its own, which writes whole objects.
            if member.is_base && member.name.as_deref() != Some("TNamed") {
                self.parts[place].read_memberwise(bytes, count, totals)?;
            } else {
                self.parts[place].read(bytes, count, totals)?;
            }
        }
        Ok(())
    }

    pub fn push_text(&mut self, text: &[u8]) -> Result<()> {
        reserve(&mut self.bytes, text.len())?;
        self.bytes.extend_from_slice(text);
        self.push_length(text.len())
    }

    /// Ends lists whose items are read separately. `ends` count from the items so far.
    #[inline]
    pub fn push_ends(&mut self, count: usize, ends: impl Iterator<Item = usize>) -> Result<()> {
        reserve(&mut self.offsets, count)?;
        let before = self.offsets[self.offsets.len() - 1];
        self.offsets.extend(ends.map(|end| before + end as i64));
        Ok(())
    }

    /// Makes room, in huge pages, for `times` as much as there is. A refusal only means that buffers grow later.
    pub fn expect(&mut self, times: usize) {
        fn grow<T>(items: &mut Vec<T>, times: usize) {
            if reserve(items, items.len().saturating_mul(times)).is_ok() {
                gawky_cpu::prefer_huge_pages(items.spare_capacity_mut());
            }
        }
        grow(&mut self.bytes, times);
        grow(&mut self.offsets, times);
        self.parts.iter_mut().for_each(|part| part.expect(times));
    }

    #[inline]
    fn push_length(&mut self, length: usize) -> Result<()> {
        reserve(&mut self.offsets, 1)?;
        self.offsets.push(self.offsets[self.offsets.len() - 1].saturating_add(length as i64));
        Ok(())
    }

    pub fn read_list(&mut self, bytes: &mut Cursor, length: usize, totals: Totals) -> Result<()> {
        self.parts[0].read(bytes, length, totals)?;
        self.push_length(length)
    }

    /// Of the next list, which is at `place` in its run.
    fn length(&self, counter: Counter, place: usize, totals: Totals) -> Option<usize> {
        match counter {
            Counter::Member => self.counts.get(place).copied(),
            Counter::Branch(number) => {
                let [start, stop] =
                    *totals.get(number)?.as_slice::<i64>().get(self.offsets.len() - 1..)?.first_chunk()?;
                Some((stop - start) as usize)
            }
        }
    }

    fn read_memberwise_lists(&mut self, bytes: &mut Cursor, count: usize, stamp: Stamp, totals: Totals) -> Result<()> {
        match self.shape {
            Shape::Array(size, _) => {
                self.parts[0].read_memberwise_lists(bytes, count.saturating_mul(*size), stamp, totals)
            }
            Shape::List(item) => (0..count).try_for_each(|_| {
                let length = bytes.count()?;
                if length > 0 {
                    let Shape::Object(object) = &**item else { return Err(damaged()) };
                    object.header.require(stamp)?;
                    self.parts[0].read_memberwise(bytes, length, totals)?;
                }
                self.push_length(length)
            }),
            _ => Err(damaged()),
        }
    }

    fn read_object(&mut self, object: &Object, bytes: &mut Cursor, totals: Totals) -> Result<()> {
        match &object.header {
            Header::None => return self.read_members(object, bytes, totals),
            Header::MapEntry => {
                return self.parts.iter_mut().try_for_each(|half| match half.shape {
                    Shape::Framed(_) => half.parts[0].read(bytes, 1, totals),
                    _ => half.read(bytes, 1, totals),
                });
            }
            Header::Named(class, _) => {
                let (name, _terminator) = (bytes.string()?, bytes.take(1)?);
                if name != class.as_bytes() {
                    return Err(cannot_read(&format!("{} as a {class}", String::from_utf8_lossy(name))));
                }
            }
            Header::Versioned(_) => {}
        }
        let (version, mut inside) = bytes.class()?;
        let checksum = (version == 0 && inside.rest.len() >= 4).then(|| inside.number(4)).transpose()?;
        object.header.require((Some(version), checksum))?;
        self.read_members(object, &mut inside, totals)?;
        inside.require_end()
    }

    fn read_members(&mut self, object: &Object, bytes: &mut Cursor, totals: Totals) -> Result<()> {
        for (place, member) in object.members.iter().enumerate() {
            self.pass_counts(&member.counter, place, 1);
            self.parts[place].read(bytes, 1, totals)?;
        }
        Ok(())
    }

    /// Gives a member the last `count` values of its counter, if it has one.
    #[inline]
    fn pass_counts(&mut self, counter: &[usize], member: usize, count: usize) {
        if !counter.is_empty() {
            let mut counts = std::mem::take(&mut self.parts[member].counts);
            counts.clear();
            counts.extend(self.member(counter).integers().rev().take(count));
            counts.reverse();
            self.parts[member].counts = counts;
        }
    }

    pub fn member(&self, places: &[usize]) -> &Values<'a> {
        places.iter().fold(self, |values, &place| &values.parts[place])
    }

    /// The values of a counter. ROOT writes no items for a negative one.
    pub fn integers(&self) -> impl DoubleEndedIterator<Item = usize> {
        let dtype = if let Shape::Number(number) = self.shape { number.dtype() } else { DType::UInt8 };
        self.bytes.chunks_exact(dtype.storage().size()).map(move |bytes| match bytes {
            [0x80..=0xff, ..] if dtype.is_signed_integer() => 0,
            _ => bytes.iter().fold(0, |value, &byte| value << 8 | usize::from(byte)),
        })
    }

    /// Gives the buffers of some of the values, in the order of the shape's nodes, parents first.
    pub fn finish(self, wanted: Range<usize>) -> Result<Vec<HostBuffer>> {
        let mut buffers = Vec::new();
        self.collect(wanted, &mut buffers).map(|()| buffers)
    }

    fn collect(mut self, wanted: Range<usize>, buffers: &mut Vec<HostBuffer>) -> Result<()> {
        let scaled = |size: usize| wanted.start.saturating_mul(size)..wanted.end.saturating_mul(size);
        let inner = match *self.shape {
            Shape::Number(number) => {
                let storage = number.dtype().storage();
                let values = self.bytes.get_mut(scaled(storage.size())).ok_or_else(damaged)?;
                match storage.size() {
                    2 => values.as_chunks_mut().0.iter_mut().for_each(|at| *at = u16::from_be_bytes(*at).to_le_bytes()),
                    4 => values.as_chunks_mut().0.iter_mut().for_each(|at| *at = u32::from_be_bytes(*at).to_le_bytes()),
                    8 => values.as_chunks_mut().0.iter_mut().for_each(|at| *at = u64::from_be_bytes(*at).to_le_bytes()),
                    _ => {}
                }
                buffers.push(HostBuffer::new(storage, Bytes::from(self.bytes).slice(scaled(storage.size()))));
                return Ok(());
            }
            Shape::Text | Shape::CString | Shape::List(_) | Shape::Counted { .. } => {
                let offsets = self.offsets.get_mut(wanted.start..=wanted.end).ok_or_else(damaged)?;
                let (first, last) = (offsets[0], offsets[wanted.len()]);
                if first != 0 {
                    offsets.iter_mut().for_each(|offset| *offset -= first);
                }
                buffers.push(HostBuffer::from(self.offsets).slice(wanted.start..wanted.end + 1));
                if self.parts.is_empty() {
                    buffers.push(HostBuffer::from(self.bytes).slice(first as usize..last as usize));
                }
                first as usize..last as usize
            }
            Shape::Array(size, _) => scaled(size),
            _ => wanted,
        };
        self.parts.into_iter().try_for_each(|part| part.collect(inner.clone(), buffers))
    }
}

/// The version that stored objects give for their class, and its checksum if it has no version.
type Stamp = (Option<u64>, Option<u64>);

impl Header {
    /// A file that was merged from others may hold objects of several versions, whose members differ.
    fn require(&self, stamp: Stamp) -> Result<()> {
        let (Header::Versioned(Some((version, checksum))) | Header::Named(_, Some((version, checksum)))) = *self else {
            return Ok(());
        };
        match stamp {
            (_, Some(stored)) if stored == checksum => Ok(()),
            (stored, None) if stored.is_none_or(|stored| stored == version) => Ok(()),
            _ => fail!(Format, "an object is not of the version of its class that the ROOT file describes"),
        }
    }
}
