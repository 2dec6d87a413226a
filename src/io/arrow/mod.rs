//! Apache Arrow: in memory, in IPC files, and as the schema of Parquet files.

mod dtypes;
mod notes;

pub(super) use dtypes::{decimal, dtype_of};
pub(super) use notes::{Notes, restore_rows};
