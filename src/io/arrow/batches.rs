//! Writing Arrow and Parquet files, from one array or from many.

use arrow_array::{RecordBatch, RecordBatchOptions, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, SchemaRef};

use super::dtypes::dtype_of;
use super::export::{Target, record_batch};
use super::invalid;
use super::notes::NULLS_ARE_NAT;
use crate::error::{Result, fail};
use crate::io::partial::Partial;
use crate::io::{Compression, Format};
use crate::layout::Host;

/// So that a [`Dataset`](crate::Dataset) can read a written file in chunks.
const BATCH_ROWS: usize = 1 << 18;

pub(in crate::io) struct BatchWriter {
    schema: SchemaRef,
    sink: Sink,
}

enum Sink {
    File(FileWriter<Partial>),
    Stream(StreamWriter<Partial>),
    #[cfg(feature = "parquet")]
    Parquet(crate::io::parquet::Writer),
}

impl BatchWriter {
    /// Writes the first array. If more may follow, the file's types are wide enough for any with the same items.
    pub fn new(
        (host, scalar): (&Host, bool),
        format: Format,
        compression: Option<Compression>,
        may_grow: bool,
        out: Partial,
    ) -> Result<BatchWriter> {
        let first = export(host, scalar, format == Format::Parquet)?;
        let schema = match first.schema() {
            own if may_grow => {
                Schema::new_with_metadata(Vec::from_iter(own.fields().iter().map(widened)), own.metadata().clone())
                    .into()
            }
            own => own,
        };
        let options = || {
            let codec = match compression {
                None | Some(Compression::None) => None,
                Some(Compression::Lz4) => Some(CompressionType::LZ4_FRAME),
                Some(Compression::Zstd) => Some(CompressionType::ZSTD),
                Some(other) => fail!(Value, "an Arrow file is compressed by Lz4 or Zstd, not by {other:?}"),
            };
            IpcWriteOptions::default().try_with_compression(codec).map_err(invalid)
        };
        let sink = match format {
            #[cfg(feature = "parquet")]
            Format::Parquet => Sink::Parquet(crate::io::parquet::Writer::new(out, &schema, compression)?),
            Format::Arrow => Sink::File(FileWriter::try_new_with_options(out, &schema, options()?).map_err(invalid)?),
            Format::ArrowStream => {
                Sink::Stream(StreamWriter::try_new_with_options(out, &schema, options()?).map_err(invalid)?)
            }
            format => return Err(format.left_out()),
        };
        let mut writer = BatchWriter { schema, sink };
        writer.put(&first).map(|()| writer)
    }

    /// The items have the type of the first array's.
    pub fn write(&mut self, host: &Host) -> Result<()> {
        self.put(&export(host, false, !matches!(self.sink, Sink::File(_) | Sink::Stream(_)))?)
    }

    fn put(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = batch.columns().iter().zip(self.schema.fields());
        let columns = columns.map(|(column, field)| retyped(column.to_data(), field.data_type()).map(make_array));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let all = columns
            .collect::<Result<_, _>>()
            .and_then(|it| RecordBatch::try_new_with_options(self.schema.clone(), it, &options));
        let all = all.map_err(invalid)?;
        let mut parts = (0..all.num_rows())
            .step_by(BATCH_ROWS)
            .map(|start| all.slice(start, BATCH_ROWS.min(all.num_rows() - start)));
        match &mut self.sink {
            Sink::File(writer) => parts.try_for_each(|part| writer.write(&part)).map_err(invalid),
            Sink::Stream(writer) => parts.try_for_each(|part| writer.write(&part)).map_err(invalid),
            #[cfg(feature = "parquet")]
            Sink::Parquet(writer) => writer.write(&all),
        }
    }

    pub fn finish(self) -> Result<Partial> {
        match self.sink {
            Sink::File(writer) => writer.into_inner().map_err(invalid),
            Sink::Stream(writer) => writer.into_inner().map_err(invalid),
            #[cfg(feature = "parquet")]
            Sink::Parquet(writer) => writer.finish(),
        }
    }
}

fn export(host: &Host, scalar: bool, is_parquet: bool) -> Result<RecordBatch> {
    let is_bare = |node: &&Host| matches!(node.class, crate::types::Class::Record { .. }) && node.contents.is_empty();
    if is_parquet && host.nodes().iter().any(is_bare) && !(is_bare(&host) && host.len() == 0) {
        fail!(Type, "Parquet cannot hold records that have no fields");
    }
    record_batch(host, scalar, if is_parquet { Target::Parquet } else { Target::Arrow })
}

/// An array's Arrow type depends on how it is stored, and on whether it has NaT. This one holds them all.
fn widened(field: &FieldRef) -> FieldRef {
    let mut wide = Field::clone(field).with_data_type(widened_type(field.data_type()));
    if !field.is_nullable() && dtype_of(field.data_type()).is_some_and(|dtype| dtype.time_unit().is_some()) {
        wide.set_nullable(true);
        wide.metadata_mut().insert(NULLS_ARE_NAT.to_owned(), "true".to_owned());
    }
    wide.into()
}

fn widened_type(own: &DataType) -> DataType {
    match own {
        DataType::Utf8 => DataType::LargeUtf8,
        DataType::Binary => DataType::LargeBinary,
        DataType::List(item) | DataType::LargeList(item) => DataType::LargeList(widened(item)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(widened(item), *size),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(widened).collect()),
        DataType::Union(members, mode) => {
            DataType::Union(members.iter().map(|(tag, it)| (tag, widened(it))).collect(), *mode)
        }
        DataType::Dictionary(codes, values) => DataType::Dictionary(codes.clone(), widened_type(values).into()),
        other => other.clone(),
    }
}

/// The same values in a type that differs only in its notes, or in having wider offsets.
fn retyped(data: ArrayData, to: &DataType) -> Result<ArrayData, ArrowError> {
    if data.data_type() == to {
        return Ok(data);
    }
    let below: Vec<&DataType> = match to {
        DataType::LargeList(item) | DataType::FixedSizeList(item, _) => vec![item.data_type()],
        DataType::Struct(fields) => fields.iter().map(|field| field.data_type()).collect(),
        DataType::Union(members, _) => members.iter().map(|(_, member)| member.data_type()).collect(),
        DataType::Dictionary(_, values) => vec![values],
        _ => vec![],
    };
    let children = data.child_data().iter().zip(below).map(|(child, to)| retyped(child.clone(), to));
    let (children, mut buffers) = (children.collect::<Result<_, _>>()?, data.buffers().to_vec());
    if matches!(data.data_type(), DataType::List(_) | DataType::Utf8 | DataType::Binary) {
        buffers[0] = Buffer::from_iter(buffers[0].typed_data::<i32>().iter().map(|&offset| i64::from(offset)));
    }
    data.into_builder().data_type(to.clone()).buffers(buffers).child_data(children).build()
}
