//! What a loop and its caller agree on.

use std::mem::MaybeUninit;

/// The positions in one turn of a loop.
pub const STEP: usize = 8;

pub const MAX_POINTERS: usize = 48;
pub const MAX_SLOTS: usize = 96;
pub const VECTOR_BYTES: usize = 32;

/// The memory that a loop is called with.
#[repr(C, align(32))]
pub struct Workspace {
    /// Values that never change, and those that are spilled.
    pub slots: MaybeUninit<[[u8; VECTOR_BYTES]; MAX_SLOTS]>,
    pub pointers: [MaybeUninit<*mut u8>; MAX_POINTERS],
}
