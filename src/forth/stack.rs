//! The stack of integers. A word that finds too few leaves them as they were.

use super::Fault;
use super::output::{Number, Sink};

#[derive(Clone, Debug)]
pub struct Stack {
    /// On a 32-bit machine, each is a sign-extended int32.
    pub cells: Vec<i64>,
    limit: usize,
    /// The high bits that the machine lacks.
    spare: u32,
}

impl Stack {
    pub fn new(limit: usize, bits: u32) -> Stack {
        Stack { cells: Vec::new(), limit, spare: 64 - bits }
    }

    #[inline]
    pub fn wrap(&self, number: i64) -> i64 {
        number.wrapping_shl(self.spare).wrapping_shr(self.spare)
    }

    /// A shift counts modulo the machine's width.
    #[inline]
    pub fn shift_mask(&self) -> i64 {
        i64::from(63 - self.spare)
    }

    #[inline]
    pub fn push(&mut self, number: i64) -> Result<(), Fault> {
        if self.cells.len() >= self.limit {
            return Err(Fault::StackOverflow);
        }
        self.cells.push(self.wrap(number));
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self) -> Result<i64, Fault> {
        self.cells.pop().ok_or(Fault::StackUnderflow)
    }

    /// Pops a number of items, where a negative one is none.
    #[inline]
    pub fn pop_count(&mut self) -> Result<usize, Fault> {
        Ok(usize::try_from(self.pop()?.max(0)).unwrap_or(usize::MAX))
    }

    #[inline]
    pub fn top<const N: usize>(&mut self) -> Result<&mut [i64; N], Fault> {
        self.cells.last_chunk_mut().ok_or(Fault::StackUnderflow)
    }

    /// Replaces the top `N` numbers with a function of them.
    #[inline]
    pub fn apply<const N: usize>(&mut self, function: impl FnOnce([i64; N]) -> i64) -> Result<(), Fault> {
        let result = function(*self.top()?);
        self.top::<N>()?[0] = self.wrap(result);
        self.cells.truncate(self.cells.len() - (N - 1));
        Ok(())
    }
}

impl Sink for Stack {
    #[inline]
    fn put(&mut self, number: impl Number) -> Result<(), Fault> {
        self.push(number.convert())
    }
}
