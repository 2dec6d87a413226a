//! What a loop and its caller agree on.

use std::mem::MaybeUninit;

pub const MAX_POINTERS: usize = 48;
pub const MAX_SLOTS: usize = 96;
/// Those of the widest register.
pub const SLOT_BYTES: usize = 64;

/// The memory that a loop is called with.
#[repr(C, align(64))]
pub struct Workspace {
    /// Values that never change, and those that are spilled.
    pub slots: MaybeUninit<[[u8; SLOT_BYTES]; MAX_SLOTS]>,
    pub pointers: [MaybeUninit<*mut u8>; MAX_POINTERS],
}

/// A loop's machine code.
pub struct Emitted {
    pub code: Vec<u8>,
    /// The positions in one turn. Unless they are a cell, their elements fill a slot at most.
    pub step: usize,
    /// What the addresses that it streams to must be multiples of.
    pub alignment: usize,
}
