//! Lists inside a piece, whose positions fit 32 bits: where they start, and how they are cut into spans.

pub mod prefix;
pub mod short;
mod spans;
mod starts;
mod window;

pub use self::spans::{Span, Spans};
pub use self::starts::{BadStarts, Starts, StartsBuffer};
pub use self::window::Window;
