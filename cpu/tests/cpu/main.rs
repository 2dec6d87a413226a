//! What is particular to the CPU back end. The generated suite in the workspace's `tests/kernels` covers the rest.

mod build;
mod gathers;
mod histograms;
mod math;
mod native;
mod operations;
mod runs;
mod scale;
mod strategies;
