//! Adds weights at indexes.

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, HostBuffer, RegularBins, Result};

use super::histogram::{Counts, bin};
use super::listed::Listed;
use super::places::{PADDING, Places};
use crate::memory::Block;
use crate::primitives::reduce::compensated;
use crate::processor::element::{Element, Sum};
use crate::processor::{Simd, vector};

/// A longer target is no histogram, and most of its slots get too few terms for their order to matter.
const MAX_COMPENSATED_SLOTS: usize = 1 << 18;

/// Indexes and their weights.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub index_dtype: DType,
    pub index: &'a [u8],
    pub weights: Weights<'a>,
}

#[derive(Clone, Copy)]
pub enum Weights<'a> {
    Ones,
    /// Each entry counts as 1 if its boolean is true.
    Mask(&'a [u8]),
    Numbers(&'a [u8]),
}

/// The sums of some entries, as int64 or float64. It lists the entries until they outnumber the slots.
pub struct ScatterSums {
    dtype: DType,
    length: usize,
    listed: Listed,
    /// Has a further slot for the indexes that are out of range, and then [`PADDING`].
    sums: Option<Block>,
    /// What rounding has lost of each sum, if they are [`compensated`]. It is empty until they exist.
    errors: Option<Vec<f64>>,
    counts: Option<Counts>,
}

impl ScatterSums {
    pub fn new(dtype: DType, length: usize) -> ScatterSums {
        ScatterSums { dtype, length, listed: Listed::default(), sums: None, errors: None, counts: None }
    }

    /// For sums that are merged with others: in float64 they then do not depend on how the entries were shared out.
    pub fn mergeable(dtype: DType, length: usize) -> ScatterSums {
        let errors = (dtype == DType::F64 && length <= MAX_COMPENSATED_SLOTS).then(Vec::new);
        ScatterSums { errors, ..ScatterSums::new(dtype, length) }
    }

    /// See [`Counts`] for `prefetch`.
    pub fn add(&mut self, simd: Simd, entries: Entries, prefetch: &impl Fn(usize)) -> Result<()> {
        let count = entries.index.len() / entries.index_dtype.size();
        if !matches!(entries.weights, Weights::Numbers(_))
            && entries.index_dtype == DType::I32
            && let Some(counts) = self.counts(count)?
        {
            let mask = if let Weights::Mask(mask) = entries.weights { Some(mask) } else { None };
            counts.add_indexes(simd, cast_slice(entries.index), mask, prefetch);
            return Ok(());
        }
        with_type!(entries.index_dtype, I => {
            let index = cast_slice::<u8, I>(entries.index).iter().map(|&index| index as usize);
            match entries.weights {
                Weights::Ones => self.extend(count, index.map(|index| (index, 1u64))),
                Weights::Mask(mask) => self.extend(count, index.zip(mask.iter().map(|&kept| u64::from(kept)))),
                Weights::Numbers(weights) => with_type!(self.dtype, T => {
                    self.extend(count, index.zip(cast_slice::<u8, T>(weights).iter().map(|weight| weight.widen())))
                }; F32: f32, F64: f64; u64),
            }
        }; I32: i32; i64)
    }

    /// Adds each weight, or else 1, at its place in its list.
    pub fn add_by_place(&mut self, simd: Simd, places: Places, weights: Option<&[u8]>) -> Result<()> {
        if let Some(weights) = weights {
            return with_type!(self.dtype, T => {
                self.add_numbers_by_place::<T>(simd, places, cast_slice(weights))
            }; F32: f32, F64: f64; u64);
        }
        self.make_room(places.len())?;
        let Some(sums) = &mut self.sums else {
            return self.extend(places.len(), places.each().map(|place| (place, 1u64)));
        };
        places.count(simd, &mut sums.elements_mut()[..self.length]);
        Ok(())
    }

    fn add_numbers_by_place<T: Element>(&mut self, simd: Simd, places: Places, weights: &[T]) -> Result<()> {
        self.make_room(weights.len())?;
        let (Some(sums), length) = (&mut self.sums, self.length) else {
            return self.extend(weights.len(), places.each().zip(weights.iter().map(|weight| weight.widen())));
        };
        match &mut self.errors {
            Some(errors) if T::DTYPE == DType::F64 => {
                let targets = [sums.elements_mut::<f64>(), &mut errors[..]];
                places.fold(
                    simd,
                    targets,
                    length,
                    cast_slice(weights),
                    #[inline(always)]
                    |simd, [sums, errors], weights| {
                        compensated::add_vector(simd, sums, errors, weights);
                    },
                );
            }
            _ => places.fold(
                simd,
                [sums.elements_mut::<T::Wide>()],
                length,
                weights,
                #[inline(always)]
                |simd, [sums], weights| {
                    *sums = vector::fold::<Sum, _>(simd, *sums, weights.map(T::widen));
                },
            ),
        }
        Ok(())
    }

    /// Adds 1 at the slot of each float32, or only of those where a mask is true.
    pub fn add_values(
        &mut self,
        simd: Simd,
        (values, bins): (&[f32], RegularBins),
        mask: Option<&[u8]>,
        prefetch: &impl Fn(usize),
    ) -> Result<()> {
        if bins.count as usize + 2 <= self.length
            && let Some(counts) = self.counts(values.len())?
        {
            return counts.add_values(simd, (values, bins), mask, prefetch);
        }
        let mut slots = Block::new(values.len(), size_of::<i32>())?;
        bin(simd, slots.elements_mut(), DType::F32, cast_slice(values), bins);
        let weights = mask.map_or(Weights::Ones, Weights::Mask);
        self.add(simd, Entries { index_dtype: DType::I32, index: &slots, weights }, prefetch)
    }

    /// Counts with room for so many more entries, if the target is short.
    fn counts(&mut self, entries: usize) -> Result<Option<&mut Counts>> {
        if self.counts.as_ref().is_some_and(|counts| counts.entries + entries > u32::MAX as usize) {
            self.flush()?;
        }
        if self.counts.is_none() && (1..Counts::LIMIT).contains(&self.length) {
            self.counts = Some(Counts::new(self.length)?);
        }
        Ok(self.counts.as_mut())
    }

    /// Adds the entries of later sums.
    pub fn merge(&mut self, mut later: ScatterSums) -> Result<()> {
        later.flush()?;
        if self.sums.is_none() && self.counts.is_none() && self.listed.len() == 0 {
            *self = later;
            return Ok(());
        }
        match &later.sums {
            Some(sums) => {
                self.sums()?;
                self.add_bits(sums.elements().iter().copied().enumerate());
                self.errors
                    .iter_mut()
                    .flatten()
                    .zip(later.errors.iter().flatten())
                    .for_each(|(own, more)| *own += more);
            }
            None => {
                self.listed.append(later.listed);
                self.make_room(0)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<HostBuffer> {
        self.flush()?;
        let mut sums = std::mem::take(self.sums()?);
        if let Some(errors) = self.errors {
            sums.elements_mut()
                .iter_mut()
                .zip(errors)
                .for_each(|(sum, error)| *sum = compensated::corrected(*sum, error));
        }
        if self.dtype == DType::F32 {
            let mut narrow = Block::new(self.length, size_of::<f32>())?;
            narrow.elements_mut().iter_mut().zip(sums.elements()).for_each(|(out, &sum)| *out = f32::narrow(sum));
            sums = narrow;
        }
        sums.truncate(self.length * self.dtype.size());
        Ok(sums.into_buffer(self.dtype))
    }

    /// Adds the sums to elements of their dtype.
    pub fn add_to(mut self, out: &mut [u8]) -> Result<()> {
        self.flush()?;
        with_type!(self.dtype, T => {
            let sums = cast_slice_mut::<u8, T>(out).iter_mut().zip(self.sums()?.elements::<<T as Element>::Wide>());
            sums.for_each(|(out, &sum)| *out = T::narrow(out.widen().plus(sum)));
        }; F32: f32, F64: f64; u64);
        Ok(())
    }

    /// Counts add up alike in any order, so they may move between the sums of one scatter.
    pub fn swap_counts(&mut self, other: &mut ScatterSums) {
        std::mem::swap(&mut self.counts, &mut other.counts);
    }

    /// Moves the counts into the sums, and frees their memory.
    fn flush(&mut self) -> Result<()> {
        if let Some(counts) = self.counts.take() {
            counts.add_to(self.sums()?.elements_mut());
        }
        Ok(())
    }

    /// Makes the sums, if so many more entries would outnumber them.
    fn make_room(&mut self, entries: usize) -> Result<()> {
        if self.sums.is_some() || 2 * (self.listed.len() + entries) >= self.length {
            self.sums().map(drop)
        } else {
            Ok(())
        }
    }

    /// With all that was listed.
    fn sums(&mut self) -> Result<&mut Block> {
        if self.sums.is_none() {
            self.sums = Some(Block::zeroed(self.length.saturating_add(1 + PADDING), size_of::<u64>())?);
            self.errors.iter_mut().for_each(|errors| errors.resize(self.length + 1 + PADDING, 0.0));
        }
        std::mem::take(&mut self.listed).runs().for_each(|run| self.add_bits(run));
        Ok(self.sums.get_or_insert_default())
    }

    fn extend<W: Element>(&mut self, count: usize, entries: impl Iterator<Item = (usize, W)>) -> Result<()> {
        self.make_room(count)?;
        if self.sums.is_none() {
            return self.listed.extend(count, entries.map(|(index, weight)| (index, bytemuck::cast(weight))));
        }
        self.add_to_sums(entries);
        Ok(())
    }

    fn add_bits(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        if self.dtype.is_float() {
            self.add_to_sums(entries.map(|(index, bits)| (index, f64::from_bits(bits))));
        } else {
            self.add_to_sums(entries);
        }
    }

    /// They exist.
    fn add_to_sums<W: Element>(&mut self, entries: impl Iterator<Item = (usize, W)>) {
        let (sums, last) = (self.sums.get_or_insert_default(), self.length);
        if let (Some(errors), DType::F64) = (&mut self.errors, W::DTYPE) {
            let (sums, errors) = (&mut sums.elements_mut()[..=last], &mut errors[..=last]);
            for (index, weight) in entries {
                compensated::add(&mut sums[index.min(last)], &mut errors[index.min(last)], bytemuck::cast(weight));
            }
        } else {
            let sums = &mut sums.elements_mut::<W>()[..=last];
            entries.for_each(|(index, weight)| sums[index.min(last)] = sums[index.min(last)].plus(weight));
        }
    }
}
