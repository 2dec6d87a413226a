//! Reading some rows of one column.

use std::any::Any;
use std::ops::Range;
use std::sync::PoisonError;

use gawky_kernels::Native;
use parquet::basic::Type as Physical;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type, Int96Type,
};

use super::levels::{Levels, Structure};
use super::pages::pages;
use super::pooled_vec::PooledVec;
use super::values::{Pooled, Stored, Values, nanoseconds};
use super::{Parquet, damaged};
use crate::cancellation;
use crate::device::{require_memory, reserve};
use crate::error::{Result, fail};
use crate::io::assemble::Strings;
use crate::io::table::Named;
use crate::layout::Host;

/// Rows are decoded with about this many values at a time, so that those and their levels stay in the cache.
const BATCH_VALUES: usize = 1 << 14;

/// Takes the values of each batch.
type Sink<'a, T> = &'a mut dyn FnMut(&[T]) -> Result<()>;

/// A reader of one column in one row group.
pub(super) struct Cursor {
    column: usize,
    group: usize,
    /// The file's row that it gives next.
    row: usize,
    reader: Box<dyn Any + Send>,
}

impl Parquet {
    pub(super) fn read(&self, column: usize, rows: Range<usize>) -> Result<Vec<Named>> {
        let values = self.leaves[&column].values;
        match self.metadata.file_metadata().schema_descr().column(column).physical_type() {
            Physical::BOOLEAN => self.decode::<BoolType>(column, rows, |stored| Ok(values.numbers(stored.spread()?))),
            Physical::FLOAT => {
                self.decode_numbers::<FloatType>(column, rows, |stored| Ok(values.numbers(stored.spread()?)))
            }
            Physical::DOUBLE => {
                self.decode_numbers::<DoubleType>(column, rows, |stored| Ok(values.numbers(stored.spread()?)))
            }
            Physical::INT32 => self.decode_numbers::<Int32Type>(column, rows, |stored| values.of_int32(stored)),
            Physical::INT64 => self.decode_numbers::<Int64Type>(column, rows, |stored| values.of_int64(stored)),
            Physical::INT96 => self.decode::<Int96Type>(column, rows, |stored| values.of_int96(stored)),
            Physical::BYTE_ARRAY if let Values::Text { utf8 } = values => self.decode_text(column, rows, utf8),
            Physical::BYTE_ARRAY => self.decode::<ByteArrayType>(column, rows, |stored| values.of_bytes(stored)),
            Physical::FIXED_LEN_BYTE_ARRAY => {
                self.decode::<FixedLenByteArrayType>(column, rows, |stored| values.of_bytes(stored))
            }
        }
    }

    /// Whether an INT96 column has a time that nanoseconds cannot hold.
    pub(super) fn has_far_times(&self, column: usize) -> Result<bool> {
        let (rows, mut is_far) = (0..self.bounds[self.bounds.len() - 1], false);
        let _prefetched = self.input.prefetch(self.ranges(column, &rows))?;
        let sink: Sink<_> = &mut |times| {
            is_far |= times.iter().any(|time| nanoseconds(time).is_none());
            Ok(())
        };
        self.batches::<Int96Type>(column, rows, Some(sink))?;
        Ok(is_far)
    }

    fn decode<T: DataType>(
        &self,
        column: usize,
        rows: Range<usize>,
        convert: impl FnOnce(Stored<T::T>) -> Result<Host>,
    ) -> Result<Vec<Named>> {
        let (mut buffers, stored) = self.batches::<T>(column, rows, None)?;
        buffers.extend(self.leaves[&column].form.named(&convert(stored)?));
        Ok(buffers)
    }

    fn decode_numbers<T: DataType<T: Native>>(
        &self,
        column: usize,
        rows: Range<usize>,
        convert: impl FnOnce(Pooled<T::T>) -> Result<Host>,
    ) -> Result<Vec<Named>> {
        let mut values = PooledVec::with_capacity(self.declared(column, &rows))?;
        let sink: Sink<T::T> = &mut |batch| values.extend(batch.iter().copied());
        let (mut buffers, Stored { valued, .. }) = self.batches::<T>(column, rows, Some(sink))?;
        buffers.extend(self.leaves[&column].form.named(&convert(Stored { values, valued })?));
        Ok(buffers)
    }

    /// A decoded string is a handle of 32 bytes that keeps its page alive, so each batch is packed at once.
    fn decode_text(&self, column: usize, rows: Range<usize>, utf8: bool) -> Result<Vec<Named>> {
        let mut strings = Strings::default();
        let (mut buffers, stored) =
            self.batches::<ByteArrayType>(column, rows, Some(&mut |texts| strings.extend(texts)))?;
        if let Some(valued) = stored.valued {
            strings.spread(&valued)?;
        }
        buffers.extend(self.leaves[&column].form.named(&strings.finish(utf8)));
        Ok(buffers)
    }

    /// The buffers of the lists and options above a column, and the values that no sink has taken.
    fn batches<T: DataType>(
        &self,
        column: usize,
        rows: Range<usize>,
        mut sink: Option<Sink<T::T>>,
    ) -> Result<(Vec<Named>, Stored<T::T>)> {
        let leaf = &self.leaves[&column];
        let (shares, declared) = (self.shares(&rows), self.declared(column, &rows));
        // Runs of one value take a few bytes, however long they are. The crate's own allocations would abort on failure.
        let (mut values, mut levels) = (Vec::new(), Levels::default());
        if sink.is_some() {
            require_memory(declared.saturating_mul(size_of::<T::T>().min(size_of::<i64>())))?;
        } else {
            reserve(&mut values, declared)?;
        }
        let mut structure = Structure::new(&leaf.steps, rows.len().min(declared))?;
        let batch_rows = (BATCH_VALUES / (declared / rows.len().max(1)).max(1)).max(2);

        for (group, share) in shares {
            let mut reader = self.reader::<T>(column, group, share.start)?;
            let is_part = share.len() < self.rows_of(group);
            let mut read = |count: usize| {
                // The estimate for a part of a row group may fall short.
                if is_part && count > 1 {
                    reserve(&mut values, levels.definition.len())?;
                }
                levels.definition.clear();
                levels.repetition.clear();
                let (definition, repetition) = (Some(&mut levels.definition), Some(&mut levels.repetition));
                let (rows, decoded, _) =
                    reader.read_records(count, definition, repetition, &mut values).map_err(damaged)?;
                if let Some(sink) = &mut sink {
                    sink(&values)?;
                    values.clear();
                }
                structure.extend(&mut levels, decoded).map(|()| rows)
            };
            for start in share.clone().step_by(batch_rows) {
                cancellation::check()?;
                let count = batch_rows.min(share.end - start);
                if read(count)? != count {
                    fail!(Format, "row group {group} has fewer rows than it declares");
                }
            }
            if share.end < self.bounds[group + 1] {
                let mut paused = self.paused.lock().unwrap_or_else(PoisonError::into_inner);
                paused.retain(|cursor| cursor.group >= group);
                paused.push(Cursor { column, group, row: share.end, reader: Box::new(reader) });
            } else if read(1)? != 0 {
                fail!(Format, "row group {group} has more rows than it declares");
            }
        }

        let (buffers, valued) = structure.finish()?;
        Ok((buffers, Stored { values, valued }))
    }

    fn rows_of(&self, group: usize) -> usize {
        self.bounds[group + 1] - self.bounds[group]
    }

    /// About how many values some rows declare.
    fn declared(&self, column: usize, rows: &Range<usize>) -> usize {
        let likely = self.shares(rows).into_iter().map(|(group, share)| {
            let group = self.metadata.row_group(group);
            let share = (1.05 * share.len() as f64 / group.num_rows() as f64).min(1.0);
            (group.column(column).num_values() as f64 * share) as usize
        });
        likely.fold(0, usize::saturating_add)
    }

    /// A reader that gives the file's `row` next.
    fn reader<T: DataType>(&self, column: usize, group: usize, row: usize) -> Result<ColumnReaderImpl<T>> {
        let nearest = {
            let mut paused = self.paused.lock().unwrap_or_else(PoisonError::into_inner);
            let usable = |&place: &usize| (paused[place].column, paused[place].group) == (column, group);
            let before = (0..paused.len()).filter(usable).filter(|&place| paused[place].row <= row);
            before.max_by_key(|&place| paused[place].row).map(|place| paused.swap_remove(place))
        };
        let (mut reader, next) = match nearest.and_then(|cursor| Some((*cursor.reader.downcast().ok()?, cursor.row))) {
            Some(resumed) => resumed,
            None => {
                let (chunk, first) = (self.metadata.row_group(group).column(column), self.bounds[group]);
                let pages = pages(chunk, self.rows_of(group), &self.input)?;
                (ColumnReaderImpl::<T>::new(chunk.column_descr_ptr(), pages), first)
            }
        };
        if row > next && reader.skip_records(row - next).map_err(damaged)? != row - next {
            fail!(Format, "row group {group} has fewer rows than it declares");
        }
        Ok(reader)
    }
}
