//! Float64 totals and histograms that do not depend on the order of their terms.
//!
//! That order follows from how the rows are cut, which changes with what else a stage computes or reads. So each
//! addition also keeps its rounding error (Knuth's TwoSum), and the total is rounded once, at the end. This is Sum2 of
//! Ogita, Rump and Oishi: it is as accurate as adding with twice the digits, as float32 totals do.

use crate::memory::{PREFETCH_DISTANCE, prefetch};
use crate::processor::element::Sum;
use crate::processor::vector::{self, Vector};
use crate::processor::{Simd, vectorized};

/// Enough to hide the latency of an addition, and few enough to stay in AVX2's registers.
const LANES: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct CompensatedSum {
    sum: f64,
    error: f64,
}

#[inline(always)]
pub fn add(sum: &mut f64, error: &mut f64, term: f64) {
    let rounded = *sum + term;
    let taken = rounded - *sum;
    *error += (*sum - (rounded - taken)) + (term - taken);
    *sum = rounded;
}

/// The same in each lane.
#[inline(always)]
pub fn add_vector(simd: Simd, sums: &mut Vector<f64>, errors: &mut Vector<f64>, terms: Vector<f64>) {
    let rounded = vector::fold::<Sum, _>(simd, *sums, terms);
    let taken = vector::subtract(simd, rounded, *sums);
    let lost = vector::subtract(simd, *sums, vector::subtract(simd, rounded, taken));
    let lost = vector::fold::<Sum, _>(simd, lost, vector::subtract(simd, terms, taken));
    (*sums, *errors) = (rounded, vector::fold::<Sum, _>(simd, *errors, lost));
}

/// An infinite term makes the error NaN, and the plain sum is then the answer.
pub fn corrected(sum: f64, error: f64) -> f64 {
    if error.is_finite() { sum + error } else { sum }
}

impl CompensatedSum {
    #[inline(never)]
    pub fn add_all(&mut self, simd: Simd, terms: &[f64]) {
        let (chunks, tail) = terms.as_chunks::<LANES>();
        let (sums, errors) = vectorized!(simd => {
            let (mut sums, mut errors) = ([0.0; LANES], [0.0; LANES]);
            for chunk in chunks {
                prefetch(chunk.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE), LANES);
                for ((sum, error), &term) in sums.iter_mut().zip(&mut errors).zip(chunk) {
                    add(sum, error, term);
                }
            }
            (sums, errors)
        });
        sums.into_iter().zip(errors).for_each(|(sum, error)| self.merge(CompensatedSum { sum, error }));
        tail.iter().for_each(|&term| add(&mut self.sum, &mut self.error, term));
    }

    pub fn merge(&mut self, other: CompensatedSum) {
        add(&mut self.sum, &mut self.error, other.sum);
        self.error += other.error;
    }

    pub fn value(self) -> f64 {
        corrected(self.sum, self.error)
    }
}
