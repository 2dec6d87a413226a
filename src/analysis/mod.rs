//! What a physics analysis needs beyond Awkward Array: four-vectors and histograms.

mod bins;
mod fill;
mod four_vector;
mod histogram;
mod plot;

pub use bins::Bins;
pub use four_vector::P4;
pub use histogram::Histogram;
