//! Writing Parquet.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression as Codec;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use crate::error::{Error, Result, error};
use crate::io::Compression;
use crate::io::file::printable;
use crate::io::partial::Partial;

/// One chunk of a [`Dataset`](crate::Dataset). It is also the most that is held back in memory.
const GROUP_ROWS: usize = 1 << 18;

pub(in crate::io) struct Writer(Box<ArrowWriter<Partial>>);

impl Writer {
    pub fn new(out: Partial, schema: &SchemaRef, compression: Option<Compression>) -> Result<Writer> {
        let codec = match compression.unwrap_or(Compression::Snappy) {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Lz4 => Codec::LZ4_RAW,
            Compression::Zstd => Codec::ZSTD(Default::default()),
            Compression::Gzip => Codec::GZIP(Default::default()),
        };
        let notes = schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
        let properties = WriterProperties::builder()
            .set_compression(codec)
            .set_max_row_group_row_count(Some(GROUP_ROWS))
            .set_key_value_metadata(Some(notes.collect()));
        Ok(Writer(ArrowWriter::try_new(out, schema.clone(), Some(properties.build())).map_err(refused)?.into()))
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.0.write(batch).map_err(refused)
    }

    pub fn finish(self) -> Result<Partial> {
        self.0.into_inner().map_err(refused)
    }
}

fn refused(cause: ParquetError) -> Error {
    match cause {
        ParquetError::External(cause) => error!(Io, "{cause}"),
        cause => error!(Type, "Parquet cannot hold this array: {}", printable(&cause.to_string())),
    }
}
