//! Apache Arrow: in memory, in IPC files, and as the schema of Parquet files.

mod batches;
mod columns;
mod dtypes;
mod export;
mod ffi;
mod import;
pub(super) mod ipc;
mod notes;

use arrow_schema::ArrowError;

pub(super) use self::batches::BatchWriter;
pub(super) use self::columns::Columns;
pub use self::ffi::{ArrowArray, ArrowArrayStream, ArrowSchema};
#[cfg(feature = "parquet")]
pub(super) use self::{
    dtypes::{decimal, dtype_of, zone_of},
    notes::{Notes, is_in_seconds, nulls_are_nat, restore_rows},
};
use super::file::printable;
use crate::error::{Error, error};

fn invalid(cause: ArrowError) -> Error {
    match cause {
        ArrowError::IoError(_, cause) => error!(Io, "{cause}"),
        cause => error!(Format, "this is not valid Arrow data: {}", printable(&cause.to_string())),
    }
}
