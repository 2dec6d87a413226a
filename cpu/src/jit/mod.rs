//! Compiles a run of cheap maps into one loop, which keeps in registers what kernels would hand on as tiles.
//!
//! ```text
//! a pass's maps -> front_end -> formula ----> allocate --> x86, aarch64 -> function
//!                  picks runs   vector        registers    machine code    executable memory,
//!                               operations    and slots                    and how to call it
//! ```
//!
//! Every operation still rounds by itself, so the results are those of the kernels.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod allocate;
mod formula;
mod front_end;
mod function;
mod workspace;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use self::front_end::{NativeLoop, Pointee, compile, groups};
pub use self::function::is_available;
