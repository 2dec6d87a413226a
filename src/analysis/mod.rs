//! What a physics analysis needs beyond Awkward Array: four-vectors and histograms.

mod four_vector;
mod histogram;

pub use four_vector::P4;
pub use histogram::Bins;
