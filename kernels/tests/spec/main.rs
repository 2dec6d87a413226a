//! Tests of the specification.

mod reference;
mod rules;
