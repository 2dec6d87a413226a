use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Float32Type;
use arrow_array::{ArrayRef, Decimal128Array, ListArray, RecordBatch};
use gawky::{Array, OpenOptions, Result, open, open_with};
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::ParquetMetaDataReader;

use super::{Scratch, assert_fails_with, type_and_values};
use crate::support::test_devices;

const FLAT: &str = r#"[
    {"nJet": 2, "Jet_pt": [10, 20], "Jet_eta": [1, 2], "Jet_all": [7], "Jet_n": 2, "MET_pt": 5, "_x": 0},
    {"nJet": 1, "Jet_pt": [30], "Jet_eta": [3], "Jet_all": [], "Jet_n": 1, "MET_pt": 6, "_x": 0}]"#;

fn grouped(path: &Path) -> Result<Array> {
    open_with(path, &OpenOptions::new().group_by_prefix(true))
}

/// With every field nullable, as most writers have it.
fn write_columns(path: &Path, columns: Vec<(&str, ArrayRef)>) {
    let batch =
        RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, all)| (name, all, true))).unwrap();
    let mut writer = ArrowWriter::try_new(std::fs::File::create(path).unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

#[test]
fn types_and_values_survive_a_file() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.path("a.parquet");
    for array in super::arrow::samples()? {
        array.save(&path)?;
        assert_eq!(type_and_values(&open(&path)?)?, type_and_values(&array)?);
    }
    assert_fails_with(Array::from_json(r#"[1, "a"]"#)?.save(&path), "Parquet cannot hold a union");
    assert_fails_with(Array::from_json("[{}]")?.save(&path), "records that have no fields");
    Ok(())
}

#[test]
fn missing_strings_keep_their_places_across_batches() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.path("a.parquet");
    let text = |number: usize| (number % 7 != 3).then(|| "é".repeat(number % 5));
    let rows: Vec<Vec<_>> = (0..10_000).map(|row| (row..row + row % 3).map(text).collect()).collect();
    let array = Array::from_json(&serde_json::to_string(&rows).unwrap())?;
    array.save(&path)?;
    assert_eq!(type_and_values(&open(&path)?)?, type_and_values(&array)?);
    Ok(())
}

#[test]
fn nested_columns_are_selected() -> Result<()> {
    let scratch = Scratch::new();
    let rides = r#"[{"ride": {"km": 2.5, "stops": [1, 2]}, "id": 1}, {"ride": null, "id": 2},
                    {"ride": {"km": null, "stops": []}, "id": 3}]"#;
    for name in ["rides.parquet", "rides.arrow", "rides.json"] {
        let path = scratch.save(name, rides)?;
        let selected = |columns: &[&str]| open_with(&path, &OpenOptions::new().columns(columns.to_vec()));
        assert_eq!(selected(&["ride.km"])?.to_json()?, r#"[{"ride":{"km":2.5}},{"ride":null},{"ride":{"km":null}}]"#);
        assert_eq!(selected(&["id", "r*.*o*s"])?.item_type()?.to_string(), "{ride: ?{stops: var * int64}, id: int64}");
        assert_fails_with(selected(&["id", "ride.kn"]), "did you mean \"ride.km\"?");
    }
    Ok(())
}

#[test]
fn flat_columns_are_grouped_and_misfits_keep_their_names() -> Result<()> {
    let scratch = Scratch::new();
    for name in ["flat.parquet", "flat.arrow", "flat.jsonl"] {
        let path = scratch.save(name, FLAT)?;
        let expected = "{nJet: int64, Jet: var * {pt: int64, eta: int64}, Jet_all: var * int64, Jet_n: int64, \
                        MET: {pt: int64}, _x: int64}";
        assert_eq!(grouped(&path)?.item_type()?.to_string(), expected);
        for device in test_devices() {
            let jets = grouped(&path)?.to_device(&device).field("Jet");
            assert_eq!((jets.field("pt") + jets.field("eta")).to_json()?, "[[11,22],[33]]", "on {device}");
        }
    }
    Ok(())
}

#[test]
fn columns_of_one_group_must_have_the_same_lists() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.save("a.parquet", r#"[{"J_a": [1], "J_b": [1, 2]}, {"J_a": [2, 3], "J_b": [3]}]"#)?;
    assert_eq!(grouped(&path)?.field("J").field("b").to_json()?, "[[1,2],[3]]");
    assert_fails_with(grouped(&path)?.to_json(), r#""J_a" and "J_b" make one list of records, but differ"#);
    Ok(())
}

#[test]
fn only_the_columns_that_a_result_uses_are_read() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.save("flat.parquet", FLAT)?;
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&std::fs::File::open(&path).unwrap()).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    for chunk in metadata.row_group(0).columns().iter().filter(|chunk| chunk.column_path().parts()[0] != "Jet_eta") {
        let (start, length) = chunk.byte_range();
        bytes[start as usize..][..length as usize].fill(0xff);
    }
    let events = grouped(&scratch.write("spoilt.parquet", bytes))?;
    assert_eq!(events.len()?, 2);
    assert_eq!(events.field("Jet").field("eta").sum(1).to_vec::<i64>()?, [3, 3]);
    assert_fails_with(events.field("MET").to_json(), "column: \"MET_pt\"");
    Ok(())
}

#[test]
fn nullable_columns_without_nulls_need_no_masks() -> Result<()> {
    let scratch = Scratch::new();
    let lists = |first| -> ArrayRef {
        Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>([Some(vec![first, Some(2.5)]), Some(vec![])]))
    };
    write_columns(&scratch.path("a.parquet"), vec![("J_full", lists(Some(1.5))), ("J_holed", lists(None))]);
    let events = grouped(&scratch.path("a.parquet"))?;
    assert_eq!(events.item_type()?.to_string(), "{J: option[var * {full: ?float32, holed: ?float32}]}");
    assert_eq!(events.to_json()?, r#"[{"J":[{"full":1.5,"holed":null},{"full":2.5,"holed":2.5}]},{"J":[]}]"#);
    assert_eq!(events.to_buffers()?.2.iter().filter(|(name, _)| name.ends_with("-mask")).count(), 1);
    Ok(())
}

#[test]
fn decimals_are_the_nearest_floats() -> Result<()> {
    let scratch = Scratch::new();
    let decimals =
        |digits| -> ArrayRef { Arc::new(Decimal128Array::from(vec![digits]).with_precision_and_scale(30, 2).unwrap()) };
    write_columns(&scratch.path("a.parquet"), vec![("short", decimals(-1234)), ("long", decimals(1 << 60))]);
    let file = open(scratch.path("a.parquet"))?;
    assert_eq!(file.field("short").to_vec::<f64>()?, [-12.34]);
    assert_eq!(file.field("long").to_vec::<f64>()?, [11529215046068469.76]);
    Ok(())
}

#[test]
fn a_grouped_column_never_has_anothers_counts() -> Result<()> {
    let scratch = Scratch::new();
    for name in ["a.parquet", "a.arrow"] {
        let path = scratch.save(name, r#"[{"J_a": [1], "J_b": ["x", "y"]}, {"J_a": [2, 3], "J_b": ["z"]}]"#)?;
        for device in test_devices() {
            let group = || Ok(open_with(&path, &OpenOptions::new().group_by_prefix(true).device(&device))?.field("J"));
            for (field, other, counts) in [("a", "b", "[1,2]"), ("b", "a", "[2,1]")] {
                let records = group()?;
                assert_eq!(records.field(field).num(1).to_json()?, counts, "on {device}");
                assert_fails_with(records.field(other).num(1).to_json(), "differ in the length");
                assert_fails_with(records.slice(gawky::s![..1]).field(other).local_index(1).to_json(), "differ");
                let options = OpenOptions::new().group_by_prefix(true).columns([format!("J.{field}")]);
                assert_eq!(open_with(&path, &options)?.field("J").num(1).to_json()?, counts);
            }
        }
    }
    Ok(())
}

#[test]
fn lists_in_memory_are_grouped_only_if_they_agree() -> Result<()> {
    let flat = Array::from_json(
        r#"[{"J_a": [1], "J_b": [], "J_c": [3], "K_a": []}, {"J_a": [], "J_b": [2], "J_c": [], "K_a": []}]"#,
    )?;
    let grouped = OpenOptions::new().group_by_prefix(true).arrange(&flat)?;
    assert_eq!(
        grouped.item_type()?.to_string(),
        "{J: var * {a: int64, c: int64}, J_b: var * int64, K: var * {a: unknown}}"
    );
    Ok(())
}

#[test]
fn a_damaged_column_does_not_stop_another_from_giving_the_counts() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.save("a.parquet", r#"[[{"a": true, "b": 1.5}, {"a": false, "b": 2.5}], []]"#)?;
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&std::fs::File::open(&path).unwrap()).unwrap();
    let (mut bytes, (start, length)) = (std::fs::read(&path).unwrap(), metadata.row_group(0).column(0).byte_range());
    bytes[start as usize..][..length as usize].fill(0xff);
    assert_eq!(open(scratch.write("a.parquet", bytes))?.num(1).to_json()?, "[2,0]");
    Ok(())
}
