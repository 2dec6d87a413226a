//! Turns a graph into the program that is run on each piece of a stage's rows.

mod pass;
mod program;
mod select;
mod text;
mod walks;

pub use self::pass::{Instruction, LocationId, Pass, SinkCall, Storage};
pub use self::program::{Action, Program};
pub use self::select::Code;
pub use self::walks::{Passes, TuplePass};
