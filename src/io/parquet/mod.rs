//! Parquet files. The `parquet` crate decodes pages into levels and values, and those become buffers directly.

mod column;
mod levels;
mod pages;
mod schema;
mod values;
mod write;

use std::fs::File;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use parquet::arrow::parquet_to_arrow_schema;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::Length;

use self::column::Cursor;
use self::pages::SharedFile;
use self::schema::Leaf;
pub(super) use self::write::write;
use super::arrow::restore_rows;
use super::chunks::runs;
use super::file::{Chunks, printable};
use super::guard::guarded;
use super::table::{Column, Table};
use crate::error::{Error, Result, error, fail};

struct Parquet {
    file: SharedFile,
    metadata: ParquetMetaData,
    /// The first row of each row group, and then the number of rows.
    bounds: Vec<usize>,
    leaves: Vec<Leaf>,
    /// Readers that stopped inside a row group, kept so that the next chunk need not decode its start again.
    paused: Mutex<Vec<Cursor>>,
}

pub(super) fn chunks(file: File, rows: usize, skipped: usize) -> Result<Chunks> {
    let file = SharedFile::new(file)?;
    let metadata = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&file).map_err(damaged))?;
    let bounds = row_bounds(&metadata, file.len())?;
    let (described, notes) = (metadata.file_metadata().schema_descr(), metadata.file_metadata().key_value_metadata());
    let schema = guarded(|| parquet_to_arrow_schema(described, notes).map_err(damaged)).map_err(with_old_lists)?;
    let (form, leaves) = schema::describe(&schema, &metadata)?;
    let parquet = Arc::new(Parquet { file, metadata, bounds, leaves, paused: Mutex::default() });
    Ok(Box::new(cuts(&parquet.bounds, rows).skip(skipped).map(move |rows| {
        let columns = (0..parquet.leaves.len()).map(|number| parquet.column(number, rows.clone())).collect();
        let table = Table { form: form.clone(), rows: rows.len(), columns, scalar: false, in_memory: false };
        Ok(restore_rows(table, &schema))
    })))
}

impl Parquet {
    fn column(self: &Arc<Self>, number: usize, rows: Range<usize>) -> Column {
        let (parquet, leaf) = (self.clone(), &self.leaves[number]);
        let read = Arc::new(move || guarded(|| parquet.read(number, rows.clone())));
        Column { name: leaf.name.clone(), keys: leaf.keys.clone(), cost: leaf.bytes, lengths: leaf.entries, read }
    }
}

/// Counts the rows of the row groups, since some writers leave the footer's total at 0.
fn row_bounds(metadata: &ParquetMetaData, file_size: u64) -> Result<Vec<usize>> {
    let mut bounds = vec![0usize];
    for (number, group) in metadata.row_groups().iter().enumerate() {
        for chunk in group.columns().iter().filter(|_| group.num_rows() != 0) {
            let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
            let (size, name) = (chunk.compressed_size(), chunk.column_path().string());
            if start < 0 || size < 0 || start as u64 + size as u64 > file_size || chunk.file_path().is_some() {
                fail!(Format, "column {name:?} of row group {number} lies outside the file");
            }
            if chunk.num_values() < group.num_rows() {
                fail!(Format, "column {name:?} has too few values for the rows of row group {number}");
            }
        }
        let stop = usize::try_from(group.num_rows()).ok().and_then(|rows| rows.checked_add(bounds[number]));
        bounds.push(stop.ok_or_else(|| error!(Format, "row group {number} has {} rows", group.num_rows()))?);
    }
    Ok(bounds)
}

/// Whole row groups that have at most `most` rows together, or equal parts of a larger one.
fn cuts(bounds: &[usize], most: usize) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
    let runs = runs(bounds, most);
    let parts = move |run: &Range<usize>| run.len().div_ceil(most).max(1);
    let (mut firsts, mut count) = (Vec::new(), 0);
    for run in &runs {
        firsts.push(count);
        count += parts(run);
    }
    (0..count).map(move |chunk| {
        let place = firsts.partition_point(|&first| first <= chunk) - 1;
        let (run, part) = (&runs[place], (chunk - firsts[place]) as u128);
        let edge = |part: u128| run.start + (run.len() as u128 * part / parts(run) as u128) as usize;
        edge(part)..edge(part + 1)
    })
}

fn damaged(cause: ParquetError) -> Error {
    let cause = cause.to_string();
    error!(Format, "cannot read this as Parquet: {}", printable(cause.trim_start_matches("Parquet error: ")))
}

fn with_old_lists(error: Error) -> Error {
    let help = "the schema has the nested two-level lists of old writers: rewrite the file with pyarrow";
    if error.to_string().contains("cannot be repeated") { error.note("help", help) } else { error }
}
