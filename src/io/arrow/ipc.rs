//! Arrow IPC files and streams. Arrow's own readers allocate whatever a file declares, so messages are found and
//! measured here, and decoded there.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::FileDecoder;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_ipc::{Block, Message, MetadataVersion};
use arrow_schema::SchemaRef;

use super::export::{Target, record_batch};
use super::{import, invalid};
use crate::device::require_memory;
use crate::error::{Error, Result, error, fail};
use crate::io::file::{Chunks, io_error};
use crate::io::guard::guarded;
use crate::layout::Host;

const MAGIC: &[u8] = b"ARROW1";
/// Zstandard, the denser of the two codecs, spends at least 4 bytes on 128 KiB.
const HIGHEST_COMPRESSION: i64 = 1 << 15;
/// So that a [`Dataset`](crate::Dataset) can read a written file in chunks.
const BATCH_ROWS: usize = 1 << 18;

/// A message, with its number of rows unless it is a dictionary.
type Part = (Block, Option<usize>);

struct Source {
    file: File,
    size: u64,
}

/// Both formats go by the extension `.arrow`, so the first bytes decide.
pub(in crate::io) fn chunks(file: File, most: usize, skipped: usize) -> Result<Chunks> {
    let source = Source { size: file.metadata().map_err(io_error)?.len(), file };
    let start = source.read(0, source.size.min(MAGIC.len() as u64) as i64)?;
    if start.starts_with(b"FEA1") {
        return Err(error!(Format, "version 1 of Feather cannot be read").note("help", "rewrite the file with pyarrow"));
    }
    let is_file = *start == *MAGIC;
    let (schema, version, parts) = guarded(|| if is_file { source.file_parts() } else { source.stream_parts() })?;

    let (mut runs, mut run, mut rows) = (Vec::new(), Vec::new(), 0usize);
    for part @ (_, more) in parts {
        if rows > 0 && more.is_some_and(|more| rows.saturating_add(more) > most) {
            runs.push(std::mem::take(&mut run));
            rows = 0;
        }
        rows = rows.saturating_add(more.unwrap_or(0));
        run.push(part);
    }
    runs.push(run);
    // Later batches still need the dictionaries of those that are skipped.
    let dictionaries: Vec<Part> =
        runs.drain(..skipped.min(runs.len())).flatten().filter(|part| part.1.is_none()).collect();
    if let Some(first) = runs.first_mut() {
        first.splice(..0, dictionaries);
    }

    let mut decoder = FileDecoder::new(schema.clone(), version);
    let mut table = move |run: Vec<Part>| {
        let mut batches = Vec::new();
        for (block, rows) in run {
            let bytes = source.checked_body(&block)?;
            match rows {
                None => decoder.read_dictionary(&block, &bytes).map_err(invalid)?,
                Some(_) => batches.extend(decoder.read_record_batch(&block, &bytes).map_err(invalid)?),
            }
        }
        import::table(&schema, &batches)
    };
    Ok(Box::new(runs.into_iter().map(move |run| guarded(|| table(run)))))
}

impl Source {
    fn read(&self, start: i64, length: i64) -> Result<Buffer> {
        if start < 0 || length < 0 || start as u64 + length as u64 > self.size {
            fail!(Format, "this is not an Arrow file, or not a whole one: it declares more bytes than it has");
        }
        let mut words = vec![0u64; (length as usize).div_ceil(8)];
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..length as usize];
        (&self.file)
            .seek(SeekFrom::Start(start as u64))
            .and_then(|_| (&self.file).read_exact(bytes))
            .map_err(io_error)?;
        Ok(Buffer::from_vec(words).slice_with_length(0, length as usize))
    }

    fn int32(&self, start: i64) -> Result<i32> {
        Ok(self.read(start, 4)?.typed_data()[0])
    }

    fn file_parts(&self) -> Result<(SchemaRef, MetadataVersion, Vec<Part>)> {
        let magic = (self.size - MAGIC.len() as u64) as i64;
        if *self.read(magic, MAGIC.len() as i64)? != *MAGIC {
            fail!(Format, "this is not a whole Arrow file: its footer is missing");
        }
        let length = i64::from(self.int32(magic - 4)?);
        let footer = self.read(magic - 4 - length, length)?;
        let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| malformed())?;
        let mut parts: Vec<Part> = footer.dictionaries().into_iter().flatten().map(|block| (*block, None)).collect();
        for block in footer.recordBatches().into_iter().flatten() {
            let header = self.read(block.offset(), block.metaDataLength().into())?;
            parts.push((*block, Some(rows_of(&message(&header)?).ok_or_else(malformed)?)));
        }
        Ok((schema_of(footer.schema())?, footer.version(), parts))
    }

    fn stream_parts(&self) -> Result<(SchemaRef, MetadataVersion, Vec<Part>)> {
        let (mut first, mut parts, mut start) = (None, Vec::new(), 0);
        while start as u64 != self.size {
            let prefix = if self.int32(start)? == -1 { 8 } else { 4 };
            let length = self.int32(start + prefix - 4)?;
            if length == 0 {
                break;
            }
            let header = self.read(start, prefix + i64::from(length))?;
            let message = message(&header)?;
            let block = Block::new(start, header.len() as i32, message.bodyLength());
            match first {
                None => first = Some((schema_of(message.header_as_schema())?, message.version())),
                Some(_) => parts.push((block, rows_of(&message))),
            }
            start = (start + header.len() as i64).saturating_add(message.bodyLength().max(0));
        }
        first.map(|(schema, version)| (schema, version, parts)).ok_or_else(malformed)
    }

    /// A message whose compressed buffers declare sizes that they could have.
    fn checked_body(&self, block: &Block) -> Result<Buffer> {
        let bytes = self.read(block.offset(), block.bodyLength().saturating_add(block.metaDataLength().into()))?;
        let message = message(&bytes)?;
        let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
        let buffers = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
        let mut total = 0usize;
        for buffer in buffers.into_iter().flatten().filter(|buffer| buffer.length() > 0) {
            let start = buffer.offset().saturating_add(block.metaDataLength().into()) as usize;
            let declared = bytes.get(start..).and_then(<[u8]>::first_chunk).ok_or_else(malformed)?;
            if i64::from_le_bytes(*declared) / HIGHEST_COMPRESSION > buffer.length() {
                fail!(Format, "a compressed Arrow buffer declares more bytes than it can hold");
            }
            total = total.saturating_add(i64::from_le_bytes(*declared).max(0) as usize);
        }
        require_memory(total).map(|()| bytes)
    }
}

fn message(framed: &[u8]) -> Result<Message<'_>> {
    let sized = framed.strip_prefix(&[0xff; 4]).unwrap_or(framed);
    sized.get(4..).and_then(|bytes| arrow_ipc::root_as_message(bytes).ok()).ok_or_else(malformed)
}

fn rows_of(message: &Message) -> Option<usize> {
    Some(message.header_as_record_batch()?.length() as usize)
}

fn schema_of(schema: Option<arrow_ipc::Schema>) -> Result<SchemaRef> {
    let schema = schema.ok_or_else(malformed)?;
    if !schema.endianness().equals_to_target_endianness() {
        fail!(Format, "big-endian Arrow files cannot be read");
    }
    Ok(try_fb_to_schema(schema).map_err(invalid)?.into())
}

fn malformed() -> Error {
    error!(Format, "this is not valid Arrow data: a message is malformed or nested too deep")
}

pub(in crate::io) fn write(host: &Host, scalar: bool, is_stream: bool, out: impl Write) -> Result<()> {
    let all = record_batch(host, scalar, Target::Arrow)?;
    let part = |start: usize| -> RecordBatch { all.slice(start, BATCH_ROWS.min(all.num_rows() - start)) };
    let mut batches = (0..all.num_rows()).step_by(BATCH_ROWS).map(part);
    let written = if is_stream {
        let mut writer = StreamWriter::try_new(out, all.schema_ref()).map_err(invalid)?;
        batches.try_for_each(|batch| writer.write(&batch)).and_then(|()| writer.finish())
    } else {
        let mut writer = FileWriter::try_new(out, all.schema_ref()).map_err(invalid)?;
        batches.try_for_each(|batch| writer.write(&batch)).and_then(|()| writer.finish())
    };
    written.map_err(invalid)
}
