//! Parquet files. The `parquet` crate decodes pages into levels and values, and those become buffers directly.

mod column;
mod hints;
mod levels;
mod pages;
mod pooled_vec;
mod schema;
mod values;
mod write;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use self::column::Cursor;
use self::pages::Window;
use self::schema::Leaf;
pub(super) use self::write::Writer;
use super::arrow::{Columns, restore_rows};
use super::file::printable;
use super::guard::guarded;
use super::source::Input;
use super::table::{Column, Reader, Table};
use crate::cancellation;
use crate::error::{Error, Result, error};
use crate::types::Form;

struct Parquet {
    input: Input,
    metadata: ParquetMetaData,
    columns: Columns,
    /// The first row of each row group, and then the number of rows.
    bounds: Vec<usize>,
    form: Form,
    /// Those that can be read, by their number in the file.
    leaves: BTreeMap<usize, Leaf>,
    /// Readers that stopped inside a row group, kept so that the next chunk need not decode its start again.
    paused: Mutex<Vec<Cursor>>,
}

pub(super) fn open(input: Input) -> Result<Arc<dyn Reader>> {
    let metadata = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&Window::whole(&input)).map_err(damaged))?;
    let (bounds, columns) = (row_bounds(&metadata)?, hints::columns(metadata.file_metadata()));
    let (form, leaves) = schema::describe(&columns, &metadata, &[]);
    let mut parquet = Parquet { input, metadata, columns, bounds, form, leaves, paused: Mutex::default() };
    let far = parquet.far_timestamps();
    cancellation::check()?;
    if !far.is_empty() {
        (parquet.form, parquet.leaves) = schema::describe(&parquet.columns, &parquet.metadata, &far);
    }
    Ok(Arc::new(parquet))
}

impl Reader for Parquet {
    fn bounds(&self) -> Vec<usize> {
        self.bounds.clone()
    }

    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let columns = self.leaves.keys().map(|&number| self.column(number, rows.clone())).collect();
        let table = Table { form: self.form.clone(), rows: rows.len(), columns, scalar: false, in_memory: false };
        Ok(restore_rows(table, &self.columns.schema))
    }

    /// Each part of a remote row group would fetch all of it.
    fn is_divisible(&self) -> bool {
        !self.input.is_remote()
    }
}

impl Parquet {
    fn column(self: &Arc<Self>, number: usize, rows: Range<usize>) -> Column {
        let (leaf, (parquet, own_rows), file) = (&self.leaves[&number], (self.clone(), rows.clone()), self.clone());
        let read = Arc::new(move || guarded(|| parquet.read(number, own_rows.clone())));
        let column = Column::new(leaf.name.clone(), leaf.keys.clone(), read);
        Column {
            cost: leaf.bytes,
            lengths: leaf.entries,
            ranges: Arc::new(move || file.ranges(number, &rows)),
            ..column
        }
    }

    /// The row groups that hold some rows, each with its share of them.
    fn shares(&self, rows: &Range<usize>) -> Vec<(usize, Range<usize>)> {
        let shares = self.bounds.windows(2).map(|group| rows.start.max(group[0])..rows.end.min(group[1]));
        shares.enumerate().filter(|(_, share)| !share.is_empty()).collect()
    }

    fn ranges(&self, column: usize, rows: &Range<usize>) -> Vec<Range<u64>> {
        let range = |(group, _)| pages::range(self.metadata.row_group(group).column(column), &self.input).ok();
        self.shares(rows).into_iter().filter_map(range).collect()
    }

    /// The INT96 columns that are read in microseconds, since nanoseconds reach only from 1677 to 2262. They have no
    /// statistics, so only their values can tell. But Spark's never have more than microseconds.
    fn far_timestamps(&self) -> Vec<usize> {
        let file = self.metadata.file_metadata();
        let is_sparks =
            file.key_value_metadata().into_iter().flatten().any(|it| it.key.starts_with("org.apache.spark."));
        let is_int96 = |column: &usize| file.schema_descr().column(*column).physical_type() == Physical::INT96;
        // A column that fails here fails again when it is used.
        let is_far = |column: &usize| is_sparks || guarded(|| self.has_far_times(*column)).unwrap_or(false);
        self.leaves.keys().copied().filter(is_int96).filter(is_far).collect()
    }
}

/// Counts the rows of the row groups, since some writers leave the footer's total at 0.
fn row_bounds(metadata: &ParquetMetaData) -> Result<Vec<usize>> {
    let mut bounds = vec![0usize];
    for (number, group) in metadata.row_groups().iter().enumerate() {
        // One column with too few values is that column's fault.
        let is_held =
            group.columns().is_empty() || group.columns().iter().any(|it| it.num_values() >= group.num_rows());
        let rows = usize::try_from(group.num_rows()).ok().filter(|_| is_held);
        let wrong = || error!(Format, "row group {number} declares {} rows, which it cannot have", group.num_rows());
        bounds.push(rows.and_then(|rows| rows.checked_add(bounds[number])).ok_or_else(wrong)?);
    }
    Ok(bounds)
}

fn damaged(cause: ParquetError) -> Error {
    // An error of the input's own comes back boxed, and from a `Read` boxed twice.
    if let ParquetError::External(boxed) = &cause
        && let inner = boxed.downcast_ref().and_then(std::io::Error::get_ref).unwrap_or(&**boxed)
        && let Some(own) = inner.downcast_ref::<Error>()
    {
        return own.clone();
    }
    let cause = cause.to_string();
    error!(Format, "cannot read this as Parquet: {}", printable(cause.trim_start_matches("Parquet error: ")))
}
