//! Tests of the specification, and of the suite that is generated from it.

mod rules;
mod suite;
