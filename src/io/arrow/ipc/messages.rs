//! Finding a file's messages, and keeping what their headers say.

use std::ops::Range;

use arrow_ipc::{Block, CompressionType, FieldNode, Message, MetadataVersion, Type, UnionMode};
use bytes::Bytes;

use crate::error::{Error, Result, error, fail};
use crate::io::arrow::Columns;
use crate::io::source::Input;

const MAGIC: &[u8] = b"ARROW1";

pub(super) struct Contents {
    pub columns: Columns,
    pub version: MetadataVersion,
    /// Where each column starts in a batch, and then where the last one ends.
    pub starts: Vec<Position>,
    /// The ids of each column's dictionaries.
    pub dictionaries: Vec<Vec<i64>>,
    /// In the order in which they apply.
    pub batches: Vec<Batch>,
}

/// A batch lists the nodes and the buffers of all its columns, parents first.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub nodes: usize,
    /// Without the data buffers of views, of which each batch has its own number.
    pub buffers: usize,
    pub views: usize,
}

/// The header of a record batch or of a dictionary.
#[derive(Clone)]
pub(super) struct Batch {
    pub rows: usize,
    pub nodes: Vec<FieldNode>,
    /// As ranges of the file.
    pub buffers: Vec<Range<u64>>,
    pub view_buffers: Vec<i64>,
    pub codec: Option<CompressionType>,
    /// The id of a dictionary, and whether this only adds to it.
    pub dictionary: Option<(i64, bool)>,
}

/// Both formats go by the extension `.arrow`, so the first bytes decide.
pub(super) fn contents(input: &Input) -> Result<Contents> {
    let start = input.read(0, input.size().min(MAGIC.len() as u64))?;
    if start.starts_with(b"FEA1") {
        return Err(error!(Format, "version 1 of Feather cannot be read").note("help", "rewrite the file with pyarrow"));
    }
    if start == MAGIC { of_file(input) } else { of_stream(input) }
}

fn of_file(input: &Input) -> Result<Contents> {
    let magic = (input.size() - MAGIC.len() as u64) as i64;
    if read(input, magic, MAGIC.len() as i64)? != MAGIC {
        fail!(Format, "this is not a whole Arrow file: its footer is missing");
    }
    let length = int32(input, magic - 4)?;
    let footer = read(input, magic - 4 - length, length)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| malformed())?;
    let mut contents = Contents::new(footer.schema(), footer.version())?;

    let blocks: Vec<&Block> = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten().collect();
    let header = |block: &&Block| range(input, block.offset(), block.metaDataLength().into());
    let headers = blocks.iter().map(header).collect::<Result<Vec<_>>>()?;
    if headers.iter().fold(0u64, |total, header| total.saturating_add(header.end - header.start)) > input.size() {
        return Err(malformed());
    }
    let _prefetched = input.prefetch(headers.clone())?;
    for header in headers {
        let bytes = input.read(header.start, header.end - header.start)?;
        contents.push(input, &message(&bytes)?, header.end as i64)?;
    }
    Ok(contents)
}

fn of_stream(input: &Input) -> Result<Contents> {
    let (mut contents, mut start) = (None, 0);
    while start as u64 != input.size() {
        let prefix = if int32(input, start)? == -1 { 8 } else { 4 };
        let length = int32(input, start + prefix - 4)?;
        if length == 0 {
            break;
        }
        let header = read(input, start, prefix + length)?;
        let (message, body) = (message(&header)?, start + header.len() as i64);
        match &mut contents {
            None => contents = Some(Contents::new(message.header_as_schema(), message.version())?),
            Some(contents) => contents.push(input, &message, body)?,
        }
        start = body.saturating_add(message.bodyLength().max(0));
    }
    contents.ok_or_else(malformed)
}

impl Contents {
    fn new(schema: Option<arrow_ipc::Schema>, version: MetadataVersion) -> Result<Contents> {
        let schema = schema.ok_or_else(malformed)?;
        if !schema.endianness().equals_to_target_endianness() {
            fail!(Format, "big-endian Arrow files cannot be read");
        }
        let (mut next, mut starts, mut dictionaries) = (Position::default(), vec![Position::default()], Vec::new());
        for field in schema.fields().ok_or_else(malformed)? {
            let mut ids = Vec::new();
            next.pass(field, version, &mut ids);
            starts.push(next);
            dictionaries.push(ids);
        }
        Ok(Contents { columns: Columns::of_ipc(schema), version, starts, dictionaries, batches: Vec::new() })
    }

    fn push(&mut self, input: &Input, message: &Message, body: i64) -> Result<()> {
        let dictionary = message.header_as_dictionary_batch();
        let header = message.header_as_record_batch().or_else(|| dictionary?.data()).ok_or_else(malformed)?;
        let body = range(input, body, message.bodyLength())?;
        let buffer = |buffer: &arrow_ipc::Buffer| {
            let within = range(input, buffer.offset().saturating_add(body.start as i64), buffer.length()).ok();
            within.filter(|within| body.start <= within.start && within.end <= body.end).ok_or_else(malformed)
        };
        let batch = Batch {
            rows: usize::try_from(header.length()).map_err(|_| malformed())?,
            nodes: header.nodes().into_iter().flatten().copied().collect(),
            buffers: header.buffers().into_iter().flatten().map(buffer).collect::<Result<_>>()?,
            view_buffers: header.variadicBufferCounts().into_iter().flatten().collect(),
            codec: header.compression().map(|compression| compression.codec()),
            dictionary: dictionary.map(|dictionary| (dictionary.id(), dictionary.isDelta())),
        };
        let end = self.starts[self.starts.len() - 1];
        let fits = batch.view_buffers.iter().all(|&count| (0..=batch.buffers.len() as i64).contains(&count))
            && (batch.dictionary.is_some()
                || (end.nodes, end.views) == (batch.nodes.len(), batch.view_buffers.len())
                    && batch.buffer_at(end) == batch.buffers.len());
        if !fits {
            return Err(malformed());
        }
        self.batches.push(batch);
        Ok(())
    }
}

impl Position {
    /// Counts by the stored type, so that a column can be passed over even if Arrow's crates do not know its type.
    fn pass(&mut self, field: arrow_ipc::Field, version: MetadataVersion, dictionaries: &mut Vec<i64>) {
        self.nodes += 1;
        let children = field.children().into_iter().flatten();
        if let Some(dictionary) = field.dictionary() {
            self.buffers += 2;
            dictionaries.push(dictionary.id());
            return children.for_each(|child| Position::default().pass(child, version, dictionaries));
        }
        self.views += usize::from(matches!(field.type_type(), Type::Utf8View | Type::BinaryView));
        self.buffers += match field.type_type() {
            Type::Null | Type::RunEndEncoded => 0,
            Type::Struct_ | Type::FixedSizeList => 1,
            Type::Utf8 | Type::LargeUtf8 | Type::Binary | Type::LargeBinary | Type::ListView | Type::LargeListView => 3,
            Type::Union => {
                let is_dense = field.type_as_union().is_some_and(|union| union.mode() == UnionMode::Dense);
                1 + usize::from(is_dense) + usize::from(version < MetadataVersion::V5)
            }
            _ => 2,
        };
        children.for_each(|child| self.pass(child, version, dictionaries));
    }
}

impl Batch {
    /// The record batch that has only the columns between two positions.
    pub fn columns(&self, start: Position, end: Position) -> Batch {
        Batch {
            nodes: self.nodes[start.nodes..end.nodes].into(),
            buffers: self.buffers[self.buffer_at(start)..self.buffer_at(end)].into(),
            view_buffers: self.view_buffers[start.views..end.views].into(),
            ..*self
        }
    }

    fn buffer_at(&self, position: Position) -> usize {
        position.buffers + self.view_buffers[..position.views].iter().sum::<i64>() as usize
    }

    /// The part of the file that holds all its buffers.
    pub fn span(&self) -> Range<u64> {
        let filled = self.buffers.iter().filter(|buffer| !buffer.is_empty()).cloned();
        filled.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end)).unwrap_or(0..0)
    }
}

fn range(input: &Input, start: i64, length: i64) -> Result<Range<u64>> {
    if start < 0 || length < 0 || start as u64 + length as u64 > input.size() {
        fail!(Format, "this is not an Arrow file, or not a whole one: it declares more bytes than it has");
    }
    Ok(start as u64..start as u64 + length as u64)
}

fn read(input: &Input, start: i64, length: i64) -> Result<Bytes> {
    input.read(range(input, start, length)?.start, length as u64)
}

fn int32(input: &Input, start: i64) -> Result<i64> {
    Ok(bytes::Buf::get_i32_le(&mut read(input, start, 4)?).into())
}

fn message(framed: &[u8]) -> Result<Message<'_>> {
    let sized = framed.strip_prefix(&[0xff; 4]).unwrap_or(framed);
    sized.get(4..).and_then(|bytes| arrow_ipc::root_as_message(bytes).ok()).ok_or_else(malformed)
}

pub(super) fn malformed() -> Error {
    error!(Format, "this is not valid Arrow data: a message is malformed or nested too deep")
}
