//! A machine's width and limits.

/// The default allowance of instructions, which is far above what parsing needs and stops an endless loop in under a
/// second.
const BASE_INSTRUCTIONS: u64 = 100_000_000;
const INSTRUCTIONS_PER_BYTE: u64 = 1000;

/// How to build a [`Machine`](super::Machine).
///
/// ```
/// use gawky::forth::{Fault, Machine, Options};
///
/// let mut machine = Machine::with_options("begin again", Options::bits32().instructions(1000))?;
/// assert_eq!(machine.run().unwrap_err().fault(), Fault::InstructionLimit);
/// # Ok::<(), gawky::forth::CompileError>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Options {
    pub(super) bits: u32,
    pub(super) stack_size: usize,
    pub(super) recursion_depth: usize,
    instructions: Option<u64>,
}

impl Default for Options {
    fn default() -> Options {
        Options::bits64()
    }
}

impl Options {
    /// The stack and variables hold int64, as in `ForthMachine64`.
    pub fn bits64() -> Options {
        Options { bits: 64, stack_size: 1024, recursion_depth: 1024, instructions: None }
    }

    /// The stack and variables hold int32, as in `ForthMachine32`.
    pub fn bits32() -> Options {
        Options { bits: 32, ..Options::bits64() }
    }

    /// The most numbers on the stack: 1024 by default.
    pub fn stack_size(self, stack_size: usize) -> Options {
        Options { stack_size, ..self }
    }

    /// The most words in progress at once, the main code included: 1024 by default.
    pub fn recursion_depth(self, recursion_depth: usize) -> Options {
        Options { recursion_depth, ..self }
    }

    /// The most instructions in one `run`, `resume` or `call`. Each byte read or printed, and each item that an
    /// output repeats, counts as one more, so this bounds memory as well as time.
    ///
    /// By default it is 100 million, and 1000 for each byte of input.
    pub fn instructions(self, instructions: u64) -> Options {
        Options { instructions: Some(instructions), ..self }
    }

    pub(super) fn allowance(&self, input_bytes: u64) -> u64 {
        self.instructions.unwrap_or(input_bytes.saturating_mul(INSTRUCTIONS_PER_BYTE).saturating_add(BASE_INSTRUCTIONS))
    }
}
