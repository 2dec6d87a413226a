//! Turns a graph into the program that is run on each piece of a stage's rows.

mod pass;
mod program;
mod select;
mod text;

pub use self::pass::{Instruction, LocationId, Pass, SinkCall, Storage};
pub use self::program::{Action, Program, TuplePass};
pub use self::select::Code;
