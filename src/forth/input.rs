//! A position in some bytes, and the binary formats read from there.

use bytes::Bytes;

use super::Fault;
use super::bytecode::{Format, Reading};
use super::output::{Number, Sink};

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub bytes: Bytes,
    /// Never past the end.
    pub position: usize,
    pub is_set: bool,
}

impl Input {
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.bytes[self.position..]
    }

    pub fn seek(&mut self, position: Option<i64>, fault: Fault) -> Result<(), Fault> {
        let position = position.and_then(|position| usize::try_from(position).ok());
        self.position = position.filter(|&position| position <= self.bytes.len()).ok_or(fault)?;
        Ok(())
    }

    /// Reads `count` numbers. Quoted strings are not numbers, and have their own method.
    #[inline(always)]
    pub fn read(&mut self, reading: Reading, count: usize, sink: &mut impl Sink) -> Result<(), Fault> {
        macro_rules! fixed {
            ($type:ty => $wide:ty) => {
                match reading.big_endian {
                    true => self.fixed(count, sink, |bytes| <$wide>::from(<$type>::from_be_bytes(bytes))),
                    false => self.fixed(count, sink, |bytes| <$wide>::from(<$type>::from_le_bytes(bytes))),
                }
            };
        }
        match reading.format {
            Format::I8 => fixed!(i8 => i64),
            Format::I16 => fixed!(i16 => i64),
            Format::I32 => fixed!(i32 => i64),
            Format::I64 => fixed!(i64 => i64),
            Format::U8 => fixed!(u8 => i64),
            Format::U16 => fixed!(u16 => i64),
            Format::U32 => fixed!(u32 => i64),
            Format::U64 => fixed!(u64 => u64),
            Format::F32 => fixed!(f32 => f64),
            Format::F64 => fixed!(f64 => f64),
            Format::Varint if count == 1 => sink.put(self.varint()?),
            Format::Zigzag if count == 1 => sink.put(self.zigzag()?),
            Format::Varint => (0..count).try_for_each(|_| sink.put(self.varint()?)),
            Format::Zigzag => (0..count).try_for_each(|_| sink.put(self.zigzag()?)),
            Format::Bits(width) => self.bits(width.into(), reading.big_endian, count, sink),
            Format::TextInt => self.each_word(count, |input| sink.put(input.text_int()?)),
            Format::TextFloat => self.each_word(count, |input| sink.put(input.text_float()?)),
            Format::QuotedString => unreachable!("the machine reads strings itself"),
        }
    }

    #[inline]
    fn fixed<const SIZE: usize, N: Number>(
        &mut self,
        count: usize,
        sink: &mut impl Sink,
        decode: impl Fn([u8; SIZE]) -> N,
    ) -> Result<(), Fault> {
        let items = self.bytes[self.position..].as_chunks::<SIZE>().0.get(..count).ok_or(Fault::ReadBeyond)?;
        self.position += count * SIZE;
        match *items {
            [item] => sink.put(decode(item)),
            _ => sink.put_all(items.iter().map(|&item| decode(item))),
        }
    }

    #[inline]
    fn byte(&mut self) -> Result<u8, Fault> {
        let byte = *self.bytes.get(self.position).ok_or(Fault::ReadBeyond)?;
        self.position += 1;
        Ok(byte)
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<u64, Fault> {
        let mut number = 0;
        for group in 0..9 {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << (7 * group);
            if byte < 0x80 {
                return Ok(number);
            }
        }
        match self.byte()? {
            last @ 0..=1 => Ok(number | u64::from(last) << 63),
            _ => Err(Fault::VarintTooBig),
        }
    }

    #[inline]
    fn zigzag(&mut self) -> Result<i64, Fault> {
        self.varint().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    /// Packed from each byte's lowest bit, or its highest if `flipped`. The rest of the last byte is skipped.
    fn bits(&mut self, width: u32, flipped: bool, count: usize, sink: &mut impl Sink) -> Result<(), Fault> {
        let (mut window, mut held) = (0u128, 0);
        for _ in 0..count {
            while held < width {
                let byte = self.byte()?;
                window |= u128::from(if flipped { byte.reverse_bits() } else { byte }) << held;
                held += 8;
            }
            sink.put(window as u64 & u64::MAX >> (64 - width))?;
            (window, held) = (window >> width, held - width);
        }
        Ok(())
    }
}
