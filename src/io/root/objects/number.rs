//! The numbers of branches, and the ways in which `Double32_t` and `Float16_t` are packed.

use std::f64::consts::PI;

use crate::error::Result;
use crate::io::root::cursor::Cursor;
use crate::types::DType;

/// Each dtype, with its codes in descriptions of classes, the last letters of its leaves' classes, and its names.
const PLAIN: [(DType, &[u64], &str, &[&str]); 11] = [
    (DType::Bool, &[18], "O", &["bool", "Bool_t"]),
    (DType::Int8, &[1, 10], "B", &["char", "signed char", "int8_t", "Char_t"]),
    (DType::UInt8, &[11], "B", &["unsigned char", "uint8_t", "UChar_t", "Byte_t"]),
    (DType::Int16, &[2], "S", &["short", "int16_t", "Short_t"]),
    (DType::UInt16, &[12], "S", &["unsigned short", "uint16_t", "UShort_t"]),
    (DType::Int32, &[3, 6], "I", &["int", "int32_t", "Int_t"]),
    (DType::UInt32, &[13], "I", &["unsigned int", "unsigned", "uint32_t", "UInt_t"]),
    (DType::Int64, &[4, 16], "LG", &["long", "long long", "int64_t", "Long_t", "Long64_t"]),
    (
        DType::UInt64,
        &[14, 17],
        "LG",
        &["unsigned long", "unsigned long long", "uint64_t", "size_t", "ULong_t", "ULong64_t"],
    ),
    (DType::Float32, &[5], "F", &["float", "Float_t"]),
    (DType::Float64, &[8], "D", &["double", "Double_t"]),
];

const DOUBLE32: u64 = 9;
const OBJECT_BITS: u64 = 15;
const FLOAT16: u64 = 19;

#[derive(Clone, Copy)]
pub enum Number {
    Plain(DType),
    /// A float32 or a float64 that is stored with fewer bits.
    Packed(DType, Packing),
    /// The `fBits` of a `TObject`, which two more bytes follow if the object is referred to.
    ObjectBits,
}

#[derive(Clone, Copy)]
pub enum Packing {
    Float32,
    /// A byte of exponent, and two bytes with the sign and this many bits of mantissa.
    Mantissa(u32),
    /// A uint32 that counts steps from `min`.
    Steps {
        min: f64,
        per_unit: f64,
    },
}

impl Number {
    /// `comment` is that of the member, which may give a range.
    pub fn of_code(code: u64, comment: &str) -> Option<Number> {
        match code {
            DOUBLE32 => Some(Number::Packed(DType::Float64, Packing::of(comment)?.unwrap_or(Packing::Float32))),
            FLOAT16 => Some(Number::Packed(DType::Float32, Packing::of(comment)?.unwrap_or(Packing::Mantissa(12)))),
            OBJECT_BITS => Some(Number::ObjectBits),
            _ => PLAIN.iter().find(|(_, codes, ..)| codes.contains(&code)).map(|plain| Number::Plain(plain.0)),
        }
    }

    pub fn of_name(name: &str) -> Option<Number> {
        match name {
            "Double32_t" => Number::of_code(DOUBLE32, ""),
            "Float16_t" => Number::of_code(FLOAT16, ""),
            _ => PLAIN.iter().find(|(.., names)| names.contains(&name)).map(|plain| Number::Plain(plain.0)),
        }
    }

    pub fn of_leaf(class: &str, is_unsigned: bool, title: &str) -> Option<Number> {
        match class.strip_prefix("TLeaf")? {
            "D32" => Number::of_code(DOUBLE32, title),
            "F16" => Number::of_code(FLOAT16, title),
            letter if letter.len() == 1 => {
                let mut both = PLAIN.iter().filter(|(_, _, letters, _)| letters.contains(letter));
                if is_unsigned { both.next_back() } else { both.next() }.map(|plain| Number::Plain(plain.0))
            }
            _ => None,
        }
    }

    pub fn dtype(self) -> DType {
        match self {
            Number::Plain(dtype) | Number::Packed(dtype, _) => dtype,
            Number::ObjectBits => DType::UInt32,
        }
    }

    /// Bytes in the file, unless they vary.
    pub fn stored_size(self) -> Option<usize> {
        match self {
            Number::Plain(dtype) => Some(dtype.storage().size()),
            Number::Packed(_, Packing::Mantissa(_)) => Some(3),
            Number::Packed(..) => Some(4),
            Number::ObjectBits => None,
        }
    }

    /// Appends big-endian values of its dtype.
    #[inline]
    pub fn read(self, bytes: &mut Cursor, count: usize, out: &mut Vec<u8>) -> Result<()> {
        let Some(size) = self.stored_size() else {
            return (0..count)
                .try_for_each(|_| bytes.object_bits().map(|bits| out.extend((bits as u32).to_be_bytes())));
        };
        let stored = bytes.take(count.saturating_mul(size))?;
        crate::device::reserve(out, count * self.dtype().storage().size())?;
        match self {
            Number::Packed(DType::Float32, packing) => {
                out.extend(stored.chunks_exact(size).flat_map(|item| (packing.value(item) as f32).to_be_bytes()));
            }
            Number::Packed(_, packing) => {
                out.extend(stored.chunks_exact(size).flat_map(|item| packing.value(item).to_be_bytes()));
            }
            _ => out.extend_from_slice(stored),
        }
        Ok(())
    }
}

impl Packing {
    /// From `[min,max]` or `[min,max,bits]`, which may follow dimensions. The outer `None` is a range that cannot be
    /// understood, and the inner one leaves the type's own packing.
    fn of(comment: &str) -> Option<Option<Packing>> {
        let Some(range) = brackets(comment).find(|inside| inside.contains(',')) else { return Some(None) };
        let mut parts = range.splitn(3, ',');
        let (min, max) = (bound(parts.next()?), bound(parts.next()?));
        let bits = parts.next().map(leading_number).map(|bits| bits as u32).filter(|bits| (2..=32).contains(bits));
        let bits = bits.unwrap_or(32);
        match min as i32 {
            _ if min < max => {
                let steps = if bits < 32 { 1 << bits } else { u32::MAX };
                Some(Some(Packing::Steps { min, per_unit: f64::from(steps) / (max - min) }))
            }
            _ if bits < 15 => Some(Some(Packing::Mantissa(bits))),
            0 => Some(None),
            // ROOT then takes the lower bound for the number of bits.
            bits @ 1..15 => Some(Some(Packing::Mantissa(bits as u32))),
            _ => None,
        }
    }

    fn value(self, stored: &[u8]) -> f64 {
        let word = stored.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
        match self {
            Packing::Float32 => f32::from_bits(word).into(),
            Packing::Steps { min, per_unit } => f64::from(word) / per_unit + min,
            Packing::Mantissa(bits) => {
                let (exponent, sign) = (word >> 16, word >> (bits + 1) & 1);
                let mantissa = word & ((1 << (bits + 1)) - 1);
                f32::from_bits(sign << 31 | exponent << 23 | mantissa << (23 - bits)).into()
            }
        }
    }
}

/// What stands inside each pair of square brackets.
pub fn brackets(text: &str) -> impl Iterator<Item = &str> {
    text.split('[').skip(1).filter_map(|part| Some(part.split_once(']')?.0))
}

/// A number, or one of the multiples of pi that ROOT knows. It takes any other expression with pi for pi.
fn bound(text: &str) -> f64 {
    let text = text.to_lowercase().replace(' ', "");
    let multiples = [("2pi", 2.0), ("2*pi", 2.0), ("twopi", 2.0), ("pi/2", 0.5), ("pi/4", 0.25), ("pi", 1.0)];
    match multiples.iter().find(|(name, _)| text.contains(name)) {
        Some((_, multiple)) if text.contains('-') => -multiple * PI,
        Some((_, multiple)) => multiple * PI,
        None => leading_number(&text),
    }
}

/// The longest start of the text that is a number, or 0, as `scanf` gives it to ROOT.
fn leading_number(text: &str) -> f64 {
    let text = text.trim();
    (1..=text.len().min(40)).rev().find_map(|end| text.get(..end)?.parse().ok()).unwrap_or(0.0)
}
