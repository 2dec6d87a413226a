//! Tests of the specification, and of the suite that is generated from it.

mod reference;
mod rules;
mod suite;
