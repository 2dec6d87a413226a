#![cfg(feature = "cli")]

use std::process::{Command, Output};

use gawky::{Array, Result};
use serde_json::Value;

use crate::support::private_gpus;

fn gawky(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_gawky")).args(arguments).output().unwrap()
}

fn adl(device: &str, events: &str) -> Vec<Value> {
    let output = gawky(&["adl", "--json", "--device", device, "--events", events]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(|line| line.unwrap());
    let lines: Vec<Value> = lines.collect();
    assert_eq!(lines.len(), 8);
    lines
}

/// How many entries are in other bins, at most.
fn moved(line: &Value, reference: &Value) -> u64 {
    let counts = |line: &Value| -> Vec<i64> {
        let histograms = line["histograms"].as_array().unwrap().iter();
        histograms.flat_map(|one| one["counts"].as_array().unwrap()).map(|count| count.as_i64().unwrap()).collect()
    };
    assert!(counts(reference).iter().sum::<i64>() > 100, "the query selects next to nothing");
    counts(line).iter().zip(counts(reference)).map(|(a, b)| a.abs_diff(b)).sum()
}

#[test]
fn the_fused_queries_agree_with_the_interpreter() {
    for (line, reference) in adl("cpu", "1500").iter().zip(adl("interpreter", "1500")) {
        assert!(moved(line, &reference) <= 2, "Q{}", line["query"]);
    }
}

#[test]
fn the_queries_take_their_known_launches_and_one_read_back_on_a_gpu() {
    for device in private_gpus() {
        let lines = adl(&device.to_string(), "100000");
        for ((line, reference), known) in lines.iter().zip(adl("cpu", "100000")).zip([1, 1, 1, 1, 2, 2, 1, 2]) {
            let [query, launches, readbacks, fallbacks] =
                ["query", "launches", "readbacks", "fallbacks"].map(|key| line[key].as_u64().unwrap());
            // Without subgroups, the triplets of Q6 take the strategy of long lists.
            assert!(launches == known || (query, launches) == (6, 5), "{line}");
            assert_eq!((readbacks, fallbacks), (1, 0), "{line}");
            assert!(moved(line, &reference) <= if query <= 4 { 0 } else { 20 }, "Q{query} on {device}");
        }
    }
}

#[test]
fn no_timed_repeat_gains_from_an_earlier_one() {
    for command in [["adl", "--events"], ["bench", "--elements"]] {
        let output = gawky(&[&command[..], &["4000", "--repeat", "3", "--device", "cpu", "--json"]].concat());
        let text = String::from_utf8(output.stdout).unwrap();
        let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(lines.len() >= 8 && lines.iter().all(|line| line["reused"] == 0), "{text}");
    }
}

#[test]
fn failures_name_their_cause_and_exit_with_1() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [whole, cut, absent] =
        ["whole", "cut", "absent"].map(|name| format!("{}/{name}.parquet", folder.path().display()));
    Array::from_json(r#"[{"Jet_pt": [1.0], "Jet_eta": []}, {"Jet_pt": [], "Jet_eta": [0.5]}]"#)?.save(&whole)?;
    std::fs::write(&cut, &std::fs::read(&whole).unwrap()[..100]).unwrap();

    for (arguments, cause) in [
        (&["adl", "--input", &absent][..], "absent.parquet"),
        (&["adl", "--input", &cut], "cut.parquet"),
        (&["adl", "--input", &whole, "--query", "5"], "Muon"),
        (&["adl", "--input", &whole, "--query", "3"], "length of list 0"),
        (&["adl", "--device", "wgpu:99"], "wgpu"),
        (&["adl", "--device", "abacus"], "abacus"),
    ] {
        let output = gawky(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{arguments:?}: {message}");
    }
    assert_eq!(gawky(&["adl", "--query", "9"]).status.code(), Some(2));
    Ok(())
}

#[test]
fn show_reads_only_the_first_rows_of_a_large_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [parquet, json] = ["parquet", "json"].map(|extension| format!("{}/a.{extension}", folder.path().display()));
    let numbers = Array::from_iter(0..300_000);
    [&parquet, &json].into_iter().try_for_each(|path| numbers.save(path))?;
    let mut bytes = std::fs::read(&parquet).unwrap();
    let footer = bytes.len() - 10_000;
    bytes[footer - 500_000..footer].fill(0xff);
    std::fs::write(&parquet, bytes).unwrap();

    let rows: String = (0..20).map(|row| format!("{row}\n")).collect();
    for (path, dtype) in [(&parquet, "int32"), (&json, "int64")] {
        let shown = String::from_utf8(gawky(&["show", path]).stdout).unwrap();
        assert_eq!(shown, format!("300000 * {dtype}\n{rows}... and 299980 more\n"));
    }
    assert_eq!(gawky(&["show", "--json", &parquet]).status.code(), Some(1));
    Ok(())
}

#[test]
fn show_prints_every_tree_of_a_file_that_has_no_events() {
    let output = gawky(&["show", "tests/suite/io/stored/objects.root"]);
    let shown = String::from_utf8(output.stdout).unwrap();
    let headings: Vec<&str> = shown.lines().filter_map(|line| line.strip_prefix("--tree ")).collect();
    assert_eq!(headings, ["dots", "lean", "leaves", "split", "whole"].map(|name| format!("{name:?}")), "{shown}");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn show_prints_the_columns_beside_a_damaged_one() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("two.parquet");
    Array::from_json(r#"[{"first": 1, "second": 2}]"#)?.save(&path)?;
    let mut bytes = std::fs::read(&path).unwrap();
    // The first page's header follows the file's four magic bytes.
    bytes[4..12].fill(0xff);
    std::fs::write(&path, bytes).unwrap();
    let output = gawky(&["show", path.to_str().unwrap()]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("{second: 2}"), "{output:?}");
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("column: \"first\""));
    Ok(())
}
