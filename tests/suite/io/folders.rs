//! Folders, globs, and files whose columns drift.

use gawky::{Array, Dataset, OpenOptions, Result, open, open_with};

use super::{Scratch, assert_fails_with, type_and_values};
use crate::support::test_devices;

fn tree(files: &[(&str, &str)]) -> Result<Scratch> {
    let scratch = Scratch::new();
    for (name, json) in files {
        std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
        if name.ends_with(".parquet") || name.ends_with(".arrow") {
            scratch.save(name, json)?;
        } else {
            scratch.write(name, json);
        }
    }
    Ok(scratch)
}

/// The same through `open` and through a dataset, each of whose chunks has the whole's type.
#[track_caller]
fn assert_reads(path: std::path::PathBuf, options: OpenOptions, item: &str, values: &str) -> Result<()> {
    for device in test_devices() {
        let whole = open_with(&path, &options.clone().device(&device))?;
        assert_eq!((whole.item_type()?.to_string(), whole.to_json()?), (item.into(), values.into()), "on {device}");
    }
    let each = |chunk: &Array| {
        assert_eq!(chunk.item_type()?.to_string(), item);
        chunk.eval()
    };
    let joined = Dataset::new([path]).options(options).reduce(each, |a, b| Ok(gawky::concatenate([a, b], 0)))?;
    assert_eq!(joined.to_json()?, values);
    Ok(())
}

#[test]
fn a_folder_is_its_data_files_in_order() -> Result<()> {
    let scratch = tree(&[
        ("t.parquet/part-1.snappy.parquet", "[3]"),
        ("t.parquet/part-0.snappy.parquet", "[1, 2]"),
        ("t.parquet/_temporary/part-2.parquet", "[9]"),
        ("t.parquet/_SUCCESS", ""),
        ("t.parquet/.part-0.snappy.parquet.crc", "x"),
        ("t.parquet/README.md", "x"),
    ])?;
    std::fs::copy(scratch.path("t.parquet/part-1.snappy.parquet"), scratch.path("t.parquet/without_extension"))
        .unwrap();
    assert_reads(scratch.path("t.parquet"), OpenOptions::new(), "int64", "[1,2,3,3]")?;
    assert_reads(scratch.path("t.parquet/**/*.parquet"), OpenOptions::new(), "int64", "[1,2,3]")?;
    assert_eq!(open_with(scratch.path("t.parquet"), &OpenOptions::new().rows(1..3))?.to_json()?, "[2,3]");
    assert_fails_with(open(scratch.path("*.arrow")), "no file");
    Ok(())
}

#[test]
fn a_name_that_exists_is_no_glob() -> Result<()> {
    let scratch = tree(&[("a[1].json", "[1]"), ("a1.json", "[2]")])?;
    assert_eq!(open(scratch.path("a[1].json"))?.to_json()?, "[1]");
    assert_eq!(open(scratch.path("a[0-9].json"))?.to_json()?, "[2]");
    Ok(())
}

#[test]
fn partitions_become_columns() -> Result<()> {
    let scratch = tree(&[
        ("run=1/year=2023/zip=007/a.parquet", r#"[{"id": 1}]"#),
        ("run=1/year=2024/zip=12/a.parquet", r#"[{"id": 2}]"#),
        ("run=1/year=__HIVE_DEFAULT_PARTITION__/zip=a%2Fb/a.parquet", r#"[{"id": 3}]"#),
    ])?;
    let values =
        r#"[{"id":1,"year":2023,"zip":"007"},{"id":2,"year":2024,"zip":"12"},{"id":3,"year":null,"zip":"a/b"}]"#;
    for path in ["run=1", "run=1/*/*/*.parquet"] {
        assert_reads(scratch.path(path), OpenOptions::new(), "{id: int64, year: ?int64, zip: string}", values)?;
    }
    let one = scratch.path("run=1/year=2024");
    assert_reads(one, OpenOptions::new().columns(["zip"]), "{zip: int64}", r#"[{"zip":12}]"#)
}

#[test]
fn columns_that_drift_or_are_empty_take_a_common_type() -> Result<()> {
    let rows = [
        r#"[{"x": 1, "jets": [], "tag": null}]"#,
        "[]",
        r#"[{"jets": [{"pt": 5}], "x": 0.5, "tag": "a"}]"#,
        r#"[{"jets": [{"pt": 6, "b": true}], "x": 2, "tag": "b", "new": [1]}]"#,
    ];
    for extension in ["parquet", "arrow", "json"] {
        let names = [0, 1, 2, 3].map(|number| format!("{number}.{extension}"));
        let scratch = tree(&Vec::from_iter(names.iter().map(String::as_str).zip(rows)))?;
        let item = "{x: float64, jets: var * {pt: int64, b: ?bool}, tag: ?string, new: option[var * int64]}";
        let values = concat!(
            r#"[{"x":1.0,"jets":[],"tag":null,"new":null},{"x":0.5,"jets":[{"pt":5,"b":null}],"tag":"a","new":null},"#,
            r#"{"x":2.0,"jets":[{"pt":6,"b":true}],"tag":"b","new":[1]}]"#
        );
        assert_reads(scratch.path(""), OpenOptions::new(), item, values)?;
        let values = r#"[{"jets":[]},{"jets":[{"b":null}]},{"jets":[{"b":true}]}]"#;
        assert_reads(scratch.path(""), OpenOptions::new().columns(["jets.b"]), "{jets: var * {b: ?bool}}", values)?;
        assert_fails_with(open_with(scratch.path(""), &OpenOptions::new().columns(["jets.c"])), "no column");
    }
    Ok(())
}

#[test]
fn identifiers_stay_exact_and_kinds_that_clash_make_a_union() -> Result<()> {
    let scratch = tree(&[("1.json", r#"{"id": 1, "v": 1}"#), ("2.json", r#"{"id": 18446744073709551615, "v": "a"}"#)])?;
    let expected =
        ("2 * {id: uint64, v: union[int64, string]}", r#"[{"id":1,"v":1},{"id":18446744073709551615,"v":"a"}]"#);
    assert_eq!(type_and_values(&open(scratch.path(""))?)?, (expected.0.into(), expected.1.into()));
    let kinds = |chunk: &Array| Ok(chunk.item_type()?.to_string());
    let kinds = Dataset::new([scratch.path("")]).reduce(kinds, |a, b| Ok(a + &b))?;
    assert_eq!(kinds, "{id: uint64, v: int64}{id: uint64, v: string}");
    scratch.write("3.json", r#"{"id": -1, "v": 1}"#);
    assert_fails_with(open(scratch.path(""))?.to_json(), "does not fit uint64");

    let scratch = tree(&[("1.json", r#"{"id": 9007199254740993}"#), ("2.json", r#"{"id": 0.5}"#)])?;
    assert_fails_with(open(scratch.path(""))?.to_json(), "does not fit float64");

    let scratch = tree(&[("1.parquet", r#"[{"id": 9223372036854775809}]"#)])?;
    gawky::zip([("id", Array::from(vec![1i16]))]).save(scratch.path("2.parquet"))?;
    assert_eq!(open(scratch.path(""))?.field("id").to_json()?, "[9223372036854775809,1]");
    Ok(())
}

#[test]
fn a_folder_whose_rows_are_in_doubt_is_refused() -> Result<()> {
    let scratch = tree(&[
        ("delta/a.parquet", "[1]"),
        ("delta/_delta_log/0.json", "{}"),
        ("two/a.parquet", "[1]"),
        ("two/a.json", "[2]"),
    ])?;
    assert_fails_with(open(scratch.path("delta")), "Delta Lake");
    assert_fails_with(open(scratch.path("two")), "several formats");
    assert_eq!(open_with(scratch.path("two"), &OpenOptions::new().format(gawky::Format::Json))?.to_json()?, "[2]");
    Ok(())
}

#[test]
fn every_kind_of_bad_file_is_skipped() -> Result<()> {
    let deep = "[".repeat(200) + &"]".repeat(200);
    let scratch = tree(&[
        ("good.json", r#"[{"x": 1}]"#),
        ("notes.txt", "x"),
        ("deep.json", &deep),
        ("twice.json", r#"[{"x": 1, "x": 2}]"#),
        ("signs.json", r#"[{"x": -1}, {"x": 18446744073709551615}]"#),
        ("cut.json.gz", "\x1f"),
        ("text.root", "roots"),
        ("other.json", r#"[{"y": 1}]"#),
    ])?;
    let names =
        ["notes.txt", "deep.json", "twice.json", "signs.json", "cut.json.gz", "text.root", "none*.json", "other.json"];
    for (merge_types, bad) in [(true, 7), (false, 8)] {
        let (paths, mut skipped) = (names.iter().chain(&["good.json"]).map(|name| scratch.path(name)), 0);
        let dataset = Dataset::new(paths).merge_types(merge_types).skip_bad_files(|_, _| skipped += 1);
        assert_eq!(dataset.reduce(|rows| rows.field("x").sum(0).item::<i64>(), |a, b| Ok(a + b))?, 1);
        assert_eq!(skipped, bad);
    }
    Ok(())
}
