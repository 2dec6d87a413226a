//! Writing Parquet.

use std::io::Write;

use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use crate::error::{Result, error, fail};
use crate::io::arrow::{Target, record_batch};
use crate::io::file::printable;
use crate::layout::Host;
use crate::types::Class;

/// One chunk of a [`Dataset`](crate::Dataset).
const GROUP_ROWS: usize = 1 << 18;

pub(in crate::io) fn write(host: &Host, scalar: bool, out: impl Write + Send) -> Result<()> {
    let is_bare = |node: &&Host| matches!(node.class, Class::Record { .. }) && node.contents.is_empty();
    if host.nodes().iter().any(is_bare) && !(is_bare(&host) && host.len() == 0) {
        fail!(Type, "Parquet cannot hold records that have no fields");
    }
    let batch = record_batch(host, scalar, Target::Parquet)?;
    let notes = batch.schema_ref().metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_row_count(Some(GROUP_ROWS))
        .set_key_value_metadata(Some(notes.collect()));
    let written = ArrowWriter::try_new(out, batch.schema(), Some(properties.build()))
        .and_then(|mut writer| writer.write(&batch).and_then(|()| writer.close()));
    written.map(drop).map_err(|cause| match cause {
        ParquetError::External(cause) => error!(Io, "{cause}"),
        cause => error!(Type, "Parquet cannot hold this array: {}", printable(&cause.to_string())),
    })
}
