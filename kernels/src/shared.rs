//! Device memory that is shared with another library.

use std::any::Any;

/// Keeps memory alive until it is dropped.
pub type Owner = Box<dyn Any + Send + Sync>;

/// A range of a device's memory, at the address that its API gives it.
pub struct SharedMemory {
    address: u64,
    bytes: u64,
    _owner: Owner,
}

impl SharedMemory {
    /// # Safety
    ///
    /// The device that it is given to can read the range for as long as `owner` lives.
    #[allow(unsafe_code)]
    pub unsafe fn new(address: u64, bytes: u64, owner: Owner) -> SharedMemory {
        SharedMemory { address, bytes, _owner: owner }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}
