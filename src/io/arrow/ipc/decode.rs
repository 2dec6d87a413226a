//! Decoding one column of a batch. Arrow's decoder wants a whole message, so it is given one that has only that column.

use std::collections::HashMap;

use arrow_array::ArrayRef;
use arrow_buffer::Buffer;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::{
    BodyCompression, BodyCompressionArgs, DictionaryBatch, DictionaryBatchArgs, MetadataVersion, RecordBatch,
    RecordBatchArgs,
};
use arrow_schema::{Field, Schema, SchemaRef};
use flatbuffers::{FlatBufferBuilder, WIPOffset};

use super::messages::{Batch, malformed};
use crate::device::require_memory;
use crate::error::{Result, fail};
use crate::io::arrow::invalid;
use crate::io::source::Input;

/// Zstandard, the denser of the two codecs, spends at least 4 bytes on 128 KiB.
const HIGHEST_COMPRESSION: i64 = 1 << 15;

pub(super) struct Decoder<'a> {
    input: &'a Input,
    schema: SchemaRef,
    version: MetadataVersion,
    dictionaries: HashMap<i64, ArrayRef>,
}

impl<'a> Decoder<'a> {
    pub fn new(input: &'a Input, column: &Field, version: MetadataVersion) -> Decoder<'a> {
        Decoder { input, schema: Schema::new(vec![column.clone()]).into(), version, dictionaries: HashMap::new() }
    }

    /// The items of a batch of this column alone. A dictionary gives none, and is kept for later batches.
    pub fn decode(&mut self, batch: &Batch) -> Result<Option<ArrayRef>> {
        let (body, mut builder) = (self.checked_body(batch)?, FlatBufferBuilder::new());
        let data = header(batch, &mut builder);
        let Some((id, is_delta)) = batch.dictionary else {
            builder.finish_minimal(data);
            let header = flatbuffers::root::<RecordBatch>(builder.finished_data()).map_err(|_| malformed())?;
            let rows = read_record_batch(&body, header, self.schema.clone(), &self.dictionaries, None, &self.version);
            return Ok(Some(rows.map_err(invalid)?.column(0).clone()));
        };
        let header =
            DictionaryBatch::create(&mut builder, &DictionaryBatchArgs { id, data: Some(data), isDelta: is_delta });
        builder.finish_minimal(header);
        let header = flatbuffers::root::<DictionaryBatch>(builder.finished_data()).map_err(|_| malformed())?;
        read_dictionary(&body, header, &self.schema, &mut self.dictionaries, &self.version).map_err(invalid)?;
        Ok(None)
    }

    /// Arrow allocates whatever a compressed buffer declares, so that must be a size that it could have.
    fn checked_body(&self, batch: &Batch) -> Result<Buffer> {
        let span = batch.span();
        let bytes = self.input.read(span.start, span.end - span.start)?;
        let mut total = 0usize;
        for buffer in batch.buffers.iter().filter(|buffer| batch.codec.is_some() && !buffer.is_empty()) {
            let stored = &bytes[(buffer.start - span.start) as usize..(buffer.end - span.start) as usize];
            let declared = i64::from_le_bytes(*stored.first_chunk().ok_or_else(malformed)?);
            if declared / HIGHEST_COMPRESSION > stored.len() as i64 {
                fail!(Format, "a compressed Arrow buffer declares more bytes than it can hold");
            }
            total = total.saturating_add(declared.max(0) as usize);
        }
        // Bytes that are not aligned will be copied.
        let copied = if bytes.as_ptr().align_offset(8) == 0 { 0 } else { bytes.len() };
        require_memory(total.saturating_add(copied)).map(|()| bytes.into())
    }
}

/// Its buffers are counted from the start of the batch's span.
fn header<'a>(batch: &Batch, builder: &mut FlatBufferBuilder<'a>) -> WIPOffset<RecordBatch<'a>> {
    let first = batch.span().start;
    let buffers = batch.buffers.iter().map(|buffer| match buffer.end - buffer.start {
        0 => arrow_ipc::Buffer::new(0, 0),
        length => arrow_ipc::Buffer::new((buffer.start - first) as i64, length as i64),
    });
    let compression = |codec| BodyCompressionArgs { codec, ..BodyCompressionArgs::default() };
    let arguments = RecordBatchArgs {
        length: batch.rows as i64,
        nodes: Some(builder.create_vector(&batch.nodes)),
        buffers: Some(builder.create_vector(&Vec::from_iter(buffers))),
        compression: batch.codec.map(|codec| BodyCompression::create(builder, &compression(codec))),
        variadicBufferCounts: Some(builder.create_vector(&batch.view_buffers)),
    };
    RecordBatch::create(builder, &arguments)
}
