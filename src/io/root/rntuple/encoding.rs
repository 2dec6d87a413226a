//! The types of columns, and how the bytes of a page become elements.

use std::ops::Range;

use bytemuck::{Pod, cast_slice_mut};
use half::f16;

use crate::types::DType;

/// What a column's elements are, whatever their encoding.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Element {
    /// A float32 or a float64 may be stored with fewer bits.
    Number(DType),
    /// Where a list ends in its cluster, as a uint64.
    Offset,
    /// A variant's place among its kind in the cluster as a uint64, and then its kind as a uint32.
    Switch,
}

#[derive(Clone, Copy, Hash)]
pub(super) struct Encoding {
    pub element: Element,
    bits: usize,
    transform: Transform,
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Transform {
    None,
    /// The first bytes of all the page's elements, then all the second bytes, and so on.
    Split,
    /// Split, after 0, -1, 1, -2 have become 0, 1, 2, 3.
    Zigzag,
    /// Split differences.
    Delta,
    /// The high bits of a float32, packed.
    Truncated,
    /// Packed steps between two float64s, which are given by their bits.
    Quantized([u64; 2]),
}

impl Element {
    /// Bytes in memory.
    pub fn size(self) -> usize {
        match self {
            Element::Number(dtype) => dtype.storage().size(),
            Element::Offset => 8,
            Element::Switch => 12,
        }
    }
}

impl Encoding {
    /// `None` if the type is unknown, or does not have this many bits.
    pub fn new(code: u64, bits: usize, range: Option<[f64; 2]>) -> Option<Encoding> {
        use DType::*;
        use Element::{Number, Offset, Switch};
        use Transform::{Delta, Quantized, Split, Truncated, Zigzag};
        let (element, allowed_bits, transform) = match code {
            0x00 => (Number(Bool), 1..=1, Transform::None),
            0x01 | 0x02 | 0x04 => (Number(UInt8), 8..=8, Transform::None),
            0x03 => (Number(Int8), 8..=8, Transform::None),
            0x05 => (Number(Int16), 16..=16, Transform::None),
            0x06 => (Number(UInt16), 16..=16, Transform::None),
            0x07 => (Number(Int32), 32..=32, Transform::None),
            0x08 => (Number(UInt32), 32..=32, Transform::None),
            0x09 => (Number(Int64), 64..=64, Transform::None),
            0x0a => (Number(UInt64), 64..=64, Transform::None),
            0x0b => (Number(Float32), 16..=16, Transform::None),
            0x0c => (Number(Float32), 32..=32, Transform::None),
            0x0d => (Number(Float64), 64..=64, Transform::None),
            0x0e => (Offset, 32..=32, Transform::None),
            0x0f => (Offset, 64..=64, Transform::None),
            0x10 => (Switch, 96..=96, Transform::None),
            0x11 => (Number(Int16), 16..=16, Zigzag),
            0x12 => (Number(UInt16), 16..=16, Split),
            0x13 => (Number(Int32), 32..=32, Zigzag),
            0x14 => (Number(UInt32), 32..=32, Split),
            0x15 => (Number(Int64), 64..=64, Zigzag),
            0x16 => (Number(UInt64), 64..=64, Split),
            0x17 => (Number(Float32), 16..=16, Split),
            0x18 => (Number(Float32), 32..=32, Split),
            0x19 => (Number(Float64), 64..=64, Split),
            0x1a => (Offset, 32..=32, Delta),
            0x1b => (Offset, 64..=64, Delta),
            0x1c => (Number(Float32), 10..=31, Truncated),
            0x1d => (Number(Float32), 1..=32, Quantized(range?.map(f64::to_bits))),
            _ => return None,
        };
        allowed_bits.contains(&bits).then_some(Encoding { element, bits, transform })
    }

    /// Bytes of a page before it is compressed.
    pub fn page_size(&self, elements: usize) -> usize {
        elements.saturating_mul(self.bits).div_ceil(8)
    }

    /// Whether a page is as it will be in memory, where elements have `size` bytes.
    pub fn is_verbatim(&self, size: usize) -> bool {
        self.transform == Transform::None && self.bits == 8 * size
    }

    /// Fills `out`, which is aligned, with the `wanted` elements of a page. Floats become as wide as `out` has room for.
    pub fn decode(&self, page: &[u8], wanted: Range<usize>, out: &mut [u8]) {
        let size = out.len() / wanted.len();
        match (self.element, self.transform, self.bits) {
            _ if self.is_verbatim(size) => out.copy_from_slice(&page[wanted.start * size..wanted.end * size]),
            (Element::Number(DType::Bool), ..) => {
                out.iter_mut().zip(wanted).for_each(|(out, at)| *out = page[at / 8] >> (at % 8) & 1);
            }
            (_, Transform::Truncated, bits) => {
                floats(out, wanted.map(|at| f32::from_bits(packed(page, bits, at) << (32 - bits)).into()));
            }
            (_, Transform::Quantized(range), bits) => {
                let [min, max] = range.map(f64::from_bits);
                let step = (max - min) / ((1u64 << bits) - 1) as f64;
                floats(out, wanted.map(|at| f64::from(packed(page, bits, at)) * step + min));
            }
            (Element::Offset, Transform::Delta, 32) => running_totals::<4>(page, wanted, cast_slice_mut(out)),
            (Element::Offset, Transform::Delta, _) => running_totals::<8>(page, wanted, cast_slice_mut(out)),
            (Element::Offset, ..) => self.words::<4, u64>(page, wanted, out, |word| word),
            (_, Transform::Zigzag, 16) => self.words::<2, _>(page, wanted, out, |word| unzigzag(word) as u16),
            (_, Transform::Zigzag, 32) => self.words::<4, _>(page, wanted, out, |word| unzigzag(word) as u32),
            (_, Transform::Zigzag, _) => self.words::<8, _>(page, wanted, out, unzigzag),
            (_, _, 16) => match size {
                2 => self.words::<2, _>(page, wanted, out, |word| word as u16),
                4 => self.words::<2, _>(page, wanted, out, |word| f16::from_bits(word as u16).to_f32()),
                _ => self.words::<2, _>(page, wanted, out, |word| f16::from_bits(word as u16).to_f64()),
            },
            (_, _, 32) if size == 4 => self.words::<4, _>(page, wanted, out, |word| word as u32),
            (_, _, 32) => self.words::<4, _>(page, wanted, out, |word| f64::from(f32::from_bits(word as u32))),
            _ => self.words::<8, _>(page, wanted, out, |word| word),
        }
    }

    /// Converts elements of `WIDTH` bytes, whether they are split or not.
    fn words<const WIDTH: usize, T: Pod>(
        &self,
        page: &[u8],
        wanted: Range<usize>,
        out: &mut [u8],
        convert: impl Fn(u64) -> T,
    ) {
        let out = cast_slice_mut(out).iter_mut();
        if self.transform == Transform::None {
            out.zip(&page.as_chunks::<WIDTH>().0[wanted]).for_each(|(out, &bytes)| *out = convert(word(bytes)));
        } else {
            out.zip(unsplit::<WIDTH>(page, wanted)).for_each(|(out, word)| *out = convert(word));
        }
    }
}

#[inline(always)]
fn word<const WIDTH: usize>(bytes: [u8; WIDTH]) -> u64 {
    (0..WIDTH).fold(0, |word, place| word | u64::from(bytes[place]) << (8 * place))
}

/// The planes are cut to one length first, which lets the loop over them be vectorised.
#[inline(always)]
fn unsplit<const WIDTH: usize>(page: &[u8], wanted: Range<usize>) -> impl Iterator<Item = u64> {
    let (count, length) = (page.len() / WIDTH, wanted.len());
    let mut planes: [&[u8]; WIDTH] = [&[]; WIDTH];
    for (place, plane) in planes.iter_mut().enumerate() {
        *plane = &page[place * count + wanted.start..][..length];
    }
    (0..length).map(
        #[inline(always)]
        move |at| {
            let mut word = 0;
            for (place, plane) in planes.iter().enumerate() {
                word |= u64::from(plane[at]) << (8 * place);
            }
            word
        },
    )
}

fn unzigzag(word: u64) -> u64 {
    word >> 1 ^ (word & 1).wrapping_neg()
}

fn running_totals<const WIDTH: usize>(page: &[u8], wanted: Range<usize>, out: &mut [u64]) {
    let mut total = unsplit::<WIDTH>(page, 0..wanted.start).fold(0, u64::wrapping_add);
    out.iter_mut().zip(unsplit::<WIDTH>(page, wanted)).for_each(|(out, delta)| *out = delta);
    for out in out {
        total = total.wrapping_add(*out);
        *out = total;
    }
}

/// An element of a page in which each takes `bits` bits, the lowest first.
fn packed(page: &[u8], bits: usize, at: usize) -> u32 {
    let rest = &page[at * bits / 8..];
    let window = match rest.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => rest.iter().rfold(0, |window, &byte| window << 8 | u64::from(byte)),
    };
    (window >> (at * bits % 8) & ((1 << bits) - 1)) as u32
}

/// Fills `out` with float32s or float64s, whichever it has room for.
fn floats(out: &mut [u8], values: impl ExactSizeIterator<Item = f64>) {
    if out.len() == 4 * values.len() {
        cast_slice_mut::<_, f32>(out).iter_mut().zip(values).for_each(|(out, value)| *out = value as f32);
    } else {
        cast_slice_mut::<_, f64>(out).iter_mut().zip(values).for_each(|(out, value)| *out = value);
    }
}
