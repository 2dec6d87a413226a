//! ROOT itself wrote the samples, with the macros beside them in `stored`.

mod objects;
mod rntuple;
mod trees;

use std::ops::Range;

use gawky::{Array, OpenOptions, Result, open_with, s};

use super::type_and_values;

fn table(path: &str, name: &str) -> Result<Array> {
    open_with(path, &OpenOptions::new().tree(name))
}

/// Each of `fields` is a path with dots, its type and its values.
#[track_caller]
fn assert_fields(rows: &Array, fields: &[(&str, &str, &str)]) -> Result<()> {
    for &(path, kind, values) in fields {
        let field = path.split('.').fold(rows.clone(), |array, name| array.field(name));
        assert_eq!(type_and_values(&field)?, (format!("{} * {kind}", rows.len()?), values.into()), "{path}");
    }
    Ok(())
}

#[track_caller]
fn assert_ranges_are_slices(path: &str, name: &str, ranges: &[Range<usize>]) -> Result<()> {
    let whole = table(path, name)?.readable().eval()?;
    for rows in ranges {
        let part = open_with(path, &OpenOptions::new().tree(name).rows(rows.clone()))?.readable();
        assert_eq!(part.to_json()?, whole.slice(s![rows.start as i64..rows.end as i64]).to_json()?, "{name} {rows:?}");
    }
    Ok(())
}

/// A sample in which the first occurrence of some bytes has its last bit changed.
fn flipped(path: &str, wanted: &[u8]) -> Vec<u8> {
    let mut bytes = std::fs::read(path).unwrap();
    let start = bytes.windows(wanted.len()).position(|found| found == wanted).expect("the sample has them");
    bytes[start + wanted.len() - 1] ^= 1;
    bytes
}

fn open_bytes(bytes: &[u8], options: OpenOptions) -> Result<Array> {
    let bytes = bytes.to_vec();
    open_with("a.root", &options.opener(move |_| Ok(bytes.clone())))
}
