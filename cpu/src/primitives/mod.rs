//! The loops over data, in a folder for each primitive. They take slices, and know nothing of programs or stages.
//!
//! They are written once for all processors. An `avx512` file holds a loop that gains from sixteen lanes or from masks:
//! it does whole vectors and says how much that was, and its caller does the rest.

pub mod argsort;
pub mod combinations;
pub mod compact;
pub mod concatenate;
pub mod expand;
pub mod gather;
pub mod map;
pub mod reduce;
pub mod scan;
pub mod scatter;
