//! How to write a result that is too long for the caches.

use std::sync::LazyLock;

/// A result of more bytes would push its inputs out of the last cache, and then its own start.
pub const MAX_CACHED_BYTES: usize = 12 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorePolicy {
    /// Bypasses the caches, which spares reading the lines that are about to be overwritten.
    NonTemporal,
    /// Prefetches those lines, and writes as usual.
    Prefetched,
}

impl StorePolicy {
    pub fn fastest() -> StorePolicy {
        static IS_XEON: LazyLock<bool> = LazyLock::new(is_skylake_xeon);
        // One of its cores makes non-temporal stores at two thirds of the speed of plain ones.
        if *IS_XEON { StorePolicy::Prefetched } else { StorePolicy::NonTemporal }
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

/// Orders the non-temporal stores so far before all later stores.
pub fn store_fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
