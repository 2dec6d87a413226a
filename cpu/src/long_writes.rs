//! How to write a result that is too long for the caches.

use std::sync::LazyLock;

/// A result of more bytes would push its inputs out of the last cache, and then its own start.
pub const TOO_LONG_TO_CACHE: usize = 12 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongWrites {
    /// Spares reading the lines that are about to be overwritten.
    PastCaches,
    /// Asks for those lines early, and writes as usual.
    Requested,
}

impl LongWrites {
    pub fn quickest() -> LongWrites {
        static IS_XEON: LazyLock<bool> = LazyLock::new(is_skylake_xeon);
        // One of its cores writes past the caches at two thirds of the speed.
        if *IS_XEON { LongWrites::Requested } else { LongWrites::PastCaches }
    }
}

/// Intel's family 6, model 85, which Cascade Lake and Cooper Lake share.
fn is_skylake_xeon() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {{
            use std::arch::x86_64::__cpuid;
            const FAMILY_AND_MODEL: u32 = 0x0fff_0ff0;
            __cpuid(0).ebx.to_le_bytes() == *b"Genu" && __cpuid(1).eax & FAMILY_AND_MODEL == 0x0005_0650
        }}
        _ => false,
    }
}
