use gawky::{Array, ErrorKind, JsonOptions, Result, open};

use super::{Scratch, assert_fails_with, type_and_values};

#[test]
fn types_are_discovered() -> Result<()> {
    for (text, expected) in [
        ("[]", "0 * unknown"),
        ("[null, [], [1, 2.5]]", "3 * option[var * float64]"),
        (r#"[{"a": 1}, {"b": "x", "a": 2}, {}]"#, "3 * {a: ?int64, b: ?string}"),
        (r#"[1, "a", null, [true]]"#, "4 * union[?int64, ?string, option[var * bool]]"),
        (r#"{"x": [1]}"#, "{x: var * int64}"),
    ] {
        assert_eq!(Array::from_json(text)?.array_type()?.to_string(), expected);
    }
    Ok(())
}

#[test]
fn numbers_are_exact() -> Result<()> {
    let large = Array::from_json("[[9223372036854775813], [4]]")?;
    assert_eq!(type_and_values(&large)?, ("2 * var * uint64".into(), "[[9223372036854775813],[4]]".into()));
    assert_fails_with(Array::from_json("[9223372036854775813, -1]"), "no integer type holds both");
    let floats = Array::from_json("[0.1, 2.2250738585072011e-308, 1.7976931348623157e308]")?;
    assert_eq!(floats.to_vec::<f64>()?, [0.1, 2.225_073_858_507_201e-308, f64::MAX]);
    Ok(())
}

#[test]
fn errors_give_line_and_column() {
    assert_fails_with(Array::from_json("[1,\n 2 3]"), "line 2 column 4");
    assert_fails_with(Array::from_json("[{\"a\": 1,\n\"a\": 2}]"), "the field \"a\" twice at line 2");
    assert_fails_with(Array::from_json("[1,\n NaN]"), "near: \" NaN]\"");
    let lines = JsonOptions::new().line_delimited(true);
    assert_fails_with(Array::from_json_with("[1]\n\n[2,]", &lines), "line 3 column 4");
    assert_fails_with(Array::from_json_with("1\ntru", &lines), "line 2");
    assert_fails_with(Array::from_json_with("1\n7-1", &lines), "trailing characters at line 2 column 2");
    assert_fails_with(Array::from_json("[1, -Infinity]"), "JSON has no NaN or Infinity");
    assert_fails_with(Array::from_json("{}\n {}"), "is JSON Lines");
}

#[test]
fn nesting_has_a_limit() -> Result<()> {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(Array::from_json(&nested(100))?.to_json()?, nested(100));
    assert_eq!(Array::from_json(&nested(1_000_000)).unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}

#[test]
fn records_that_share_no_fields_are_refused_before_they_fill_memory() {
    let rows: Vec<String> = (0..20_000).map(|key| format!("{{\"{key}\": 1}}")).collect();
    assert_eq!(Array::from_json(&format!("[{}]", rows.join(","))).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_schema_gives_the_type_and_skips_other_fields() -> Result<()> {
    let options = JsonOptions::new().schema(
        r#"{"type": "array", "items": {"type": "object", "properties": {
            "xy": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
            "kind": {"type": ["string", "null"], "enum": ["a", "b"]}}}}"#,
    );
    let array = Array::from_json_with(r#"[{"kind": "b", "other": [{}], "xy": [1, 2]}, {"xy": [3, 4]}]"#, &options)?;
    assert_eq!(array.array_type()?.to_string(), "2 * {xy: 2 * float64, kind: ?categorical[type=string]}");
    assert_eq!(array.to_json()?, r#"[{"xy":[1.0,2.0],"kind":"b"},{"xy":[3.0,4.0],"kind":null}]"#);
    assert_fails_with(Array::from_json_with(r#"[{"xy": [1]}]"#, &options), "expected a list of 2 items");
    assert_fails_with(Array::from_json_with("[{}]", &options), "lacks the field \"xy\"");
    Ok(())
}

#[test]
fn files_from_other_editors_read_like_clean_ones() -> Result<()> {
    let scratch = Scratch::new();
    for (name, text) in [
        ("bom.json", "\u{feff}[{\"x\": 1},\r\n\r\n{\"x\": 2}]\r\n"),
        ("LOUD.JSONL", "\u{feff}\r\n{\"x\": 1}\r\n\r\n  \r\n{\"x\": 2}"),
        ("blank.ndjson", "{\"x\": 1}\n{\"x\": 2}\n\n\n"),
    ] {
        assert_eq!(open(scratch.write(name, text))?.to_json()?, r#"[{"x":1},{"x":2}]"#, "{name}");
    }
    assert_fails_with(open(scratch.write("latin.json", b"[\n\"\xe9\"]")), "not UTF-8 at line 2 column 2");
    assert_fails_with(open(scratch.path("absent.json")), "absent.json");
    assert_fails_with(open(scratch.write("notes.txt", "[]")), "names no format");
    Ok(())
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.save("rows.json", "[1]")?;
    assert_fails_with(
        Array::from_json("[2]")?.save_with(&path, &gawky::SaveOptions::new().format(gawky::Format::Root)),
        "not written",
    );
    assert_eq!(open(&path)?.to_json()?, "[1]");
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 1);
    Ok(())
}

#[test]
fn files_as_other_programs_write_them_are_read() -> Result<()> {
    let scratch = Scratch::new();
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
    for (bytes, kind, values) in [
        (
            r#"[[NaN, -Infinity], [Infinity, 1]]"#.into(),
            "2 * var * float64",
            r#"[["NaN","-Infinity"],["Infinity",1.0]]"#,
        ),
        (
            r#"[{"NaN": "NaN \" NaN\\", "x": NaN}]"#.into(),
            "1 * {NaN: string, x: float64}",
            r#"[{"NaN":"NaN \" NaN\\","x":"NaN"}]"#,
        ),
        (r#"[1, null, "NaN"]"#.into(), "3 * ?float64", r#"[1.0,null,"NaN"]"#),
        (r#"[1, "NaN", "n/a"]"#.into(), "3 * union[int64, string]", r#"[1,"NaN","n/a"]"#),
        ("{\"a\": 1}\r\n{\"a\": 2}\r\n".into(), "2 * {a: int64}", r#"[{"a":1},{"a":2}]"#),
        ("[1]\n[2, 3]\n".into(), "2 * var * int64", "[[1],[2,3]]"),
        ("{\"a\": [1]}\n".into(), "{a: var * int64}", r#"{"a":[1]}"#),
        (utf16("\u{feff}[\"é😀\"]", u16::to_le_bytes), "1 * string", r#"["é😀"]"#),
        (utf16("\u{feff}[\"é😀\"]", u16::to_be_bytes), "1 * string", r#"["é😀"]"#),
    ] {
        let found = super::type_and_values(&gawky::open(scratch.write("a.geojson", bytes))?)?;
        assert_eq!(found, (kind.into(), values.into()));
    }
    assert_fails_with(gawky::open(scratch.write("a.json", "[NaN, NaN,]")), "line 1 column 11");
    assert_fails_with(gawky::open(scratch.write("a.json", "[1] [2]")), "trailing characters");
    assert_fails_with(gawky::open(scratch.write("a.json", "{NaN: 1}")), "key must be a string");
    Ok(())
}
