//! Tests of the public API. Each module is one subject, and each test runs on every device that opens.

mod support;

mod analysis;
mod broadcast;
mod buffers;
mod cancellation;
mod chains;
mod combinatorics;
mod command_line;
mod dlpack;
mod forth;
mod fuzz;
mod gradients;
mod io;
mod merge;
mod per_list;
mod placement;
mod planner;
mod reduce;
mod scale;
mod slicing;
mod strings;
mod structure;
mod transform;
mod ufunc;
