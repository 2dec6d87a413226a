//! AwkwardForth: a small stack language that turns record-oriented bytes into columns.
//!
//! A program declares its inputs and typed outputs, and is compiled once to bytecode. This one reads lists of
//! big-endian int16, each after a byte that gives its length:
//!
//! ```
//! use gawky::forth::{Machine, Output};
//!
//! let mut machine = Machine::new(
//!     "input data  output offsets int64  output content int32
//!      0 offsets <- stack
//!      begin data end 0= while
//!        data B-> stack  dup offsets +<- stack  data #!h-> content
//!      repeat",
//! )?;
//! machine.set_input("data", [2, 0, 7, 1, 0, 0, 1, 255, 255])?;
//! machine.run()?;
//! assert_eq!(machine.output("offsets"), Some(&Output::Int64(vec![0, 2, 2, 3])));
//! assert_eq!(machine.output("content"), Some(&Output::Int32(vec![7, 256, -1])));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/forth.md` lists the words.

mod bytecode;
mod compile;
mod error;
mod execute;
mod input;
mod machine;
mod options;
mod output;
mod stack;
mod text;
mod tokens;

pub use error::{CompileError, Fault, RunError};
pub use machine::Machine;
pub use options::Options;
pub use output::Output;
