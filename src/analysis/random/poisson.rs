//! Poisson counts from uniform numbers.

use std::f64::consts::TAU;

use super::philox::Stream;
use crate::analysis::bits::first_accepted;
use crate::analysis::real::Real;
use crate::plan::{Node, Unary};
use crate::types::Storage;

/// Past this, float64 no longer holds the logarithm of a count's probability well enough.
pub(super) const MAX_MEAN: f64 = 1e12;

/// Rejection needs a mean of at least this.
const LARGE_MEAN: f64 = 10.0;

/// With a smaller mean, a greater count is rarer than the least uniform number.
const MAX_SMALL_COUNT: u32 = 46;

/// An int64 for each float64 mean.
pub(super) fn poisson(stream: &Stream, mean: &Real) -> Node {
    let is_small = mean.lt(LARGE_MEAN);
    let large = first_accepted(&is_small.not(), |attempt| {
        let uniforms = stream.uniforms(&attempt.add(&attempt.like(1)), Storage::F64);
        by_rejection(&Real(mean.0.spread(attempt.domain())), uniforms)
    });
    let [uniform, _] = stream.uniforms(&Node::constant(mean.0.domain(), 0), Storage::F64);
    by_inversion(mean, &uniform).when(&is_small, &large).0.cast(Storage::I64)
}

/// The number of counts whose cumulative probability does not exceed the uniform number.
fn by_inversion(mean: &Real, uniform: &Real) -> Real {
    let mut probability = (-mean.clone()).apply(Unary::Exp);
    let (mut rest, mut count) = (uniform.clone(), mean.constant(0.0));
    for next in 1..=MAX_SMALL_COUNT {
        rest = rest - &probability;
        count = count + Real(rest.lt(0.0).not().cast(Storage::F64));
        probability = probability * (mean * f64::from(next).recip());
    }
    count
}

/// One attempt of PTRS, from Hörmann, "The transformed rejection method for generating Poisson random variables" (1993).
fn by_rejection(mean: &Real, [u, v]: [Real; 2]) -> (Node, Real) {
    let number = |value| mean.constant(value);
    let b = mean.sqrt() * 2.53 + 0.931;
    let a = &b * 0.02483 - 0.059;
    let u = u - 0.5;
    let margin = number(0.5) - u.abs();
    let count = ((&a * 2.0 / &margin + &b) * u + mean + 0.43).apply(Unary::Floor);

    let hat = (number(1.1328) / (&b - 3.4) + 1.1239) / (a / margin.square() + b);
    let is_under = ((v * hat).log() + mean - &count * mean.log() + log_factorial(&count)).lt(0.0);
    (is_under.and(&count.lt(0.0).not()), count)
}

/// Stirling's series, eight further on, where it is good to 11 digits for any count.
fn log_factorial(count: &Real) -> Real {
    let x = count + 8.0;
    let skipped = (2..8).fold(count + 1.0, |product, term| product * (count + f64::from(term)));
    let inverse = x.constant(1.0) / &x;
    let series = [1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0]
        .iter()
        .fold(x.constant(-1.0 / 1680.0), |sum, &term| sum * inverse.square() + term);
    (&x - 0.5) * x.log() - x + 0.5 * TAU.ln() + series * inverse - skipped.log()
}
