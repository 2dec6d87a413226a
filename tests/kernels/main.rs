//! Every back end against the specification. A back end gets the whole suite by being listed here.
//!
//! `docs/kernels.md` describes the suite, and the environment variables that narrow it.

mod harness;

use gawky_kernels::Interpreter;
use gawky_kernels::suite::Selection;

// Each line is a module of tests: its name, the kind that `GAWKY_REQUIRE` knows it by, its cases, and how to open it.
harness::back_ends! {
    interpreter: Interpreter, Selection::default(), Ok(Interpreter::default());
}
