//! Compiles a run of cheap maps into one loop, which keeps in registers what kernels would hand on as tiles.
//!
//! ```text
//! a pass's maps -> front_end -> formula -> allocate -> x86 -> function
//!                  picks runs   vector     registers   machine  executable memory,
//!                               operations and slots   code     and how to call it
//! ```
//!
//! Every operation still rounds by itself, so the results are those of the kernels.

mod allocate;
mod formula;
mod front_end;
mod function;
mod workspace;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use self::front_end::{NativeLoop, Pointee, compile, groups};
pub use self::function::is_available;
