use gawky::{Array, Buffers, ErrorKind, Form, Result};

use crate::support::test_devices;

fn lists(offsets: &[i32], data: &[u8]) -> Result<Array> {
    let form = r#"{"class": "ListOffsetArray", "offsets": "i32", "form_key": "node0",
                   "content": {"class": "NumpyArray", "primitive": "uint8", "form_key": "node1"}}"#;
    let mut buffers = Buffers::new();
    buffers.insert("node0-offsets", offsets.iter().flat_map(|offset| offset.to_le_bytes()).collect::<Vec<u8>>());
    buffers.insert("node1-data", data.to_vec());
    Array::from_buffers(&Form::from_json(form)?, offsets.len() - 1, &buffers)
}

#[test]
fn offsets_need_not_start_at_zero() -> Result<()> {
    for device in test_devices() {
        let array = lists(&[1, 4, 4, 5], &[9, 1, 2, 3, 4, 9])?.to_device(&device);
        assert_eq!(array.to_string(), "[[1, 2, 3], [], [4]]", "on {device}");
        assert_eq!(array.num(1).to_vec::<i64>()?, [3, 0, 1], "on {device}");
    }
    Ok(())
}

#[test]
fn an_untouched_array_keeps_its_form_and_buffers() -> Result<()> {
    let (form, length, buffers) = lists(&[0, 2, 3], &[1, 2, 3])?.to_buffers()?;
    let (again, _, shared) = Array::from_buffers(&form, length, &buffers)?.to_buffers()?;
    assert!(form.to_json().contains(r#""offsets":"i32""#));
    assert_eq!(again, form);
    assert_eq!(shared.get("node1-data").map(<[u8]>::as_ptr), buffers.get("node1-data").map(<[u8]>::as_ptr));
    Ok(())
}

#[test]
fn invalid_buffers_are_refused_by_name() {
    for (offsets, cause) in [
        (&[0, 3, 2], r#"in buffer "node0-offsets", list 1 starts at 3 and stops at 2"#),
        (&[-1, 1, 2], r#"in buffer "node0-offsets", list 0 starts at -1 and stops at 1"#),
        (&[0, 2, 9], r#"buffer "node1-data" has 3 elements of uint8, and 9 are needed"#),
    ] {
        let error = lists(offsets, &[1, 2, 3]).unwrap_err();
        assert_eq!((error.kind(), error.operation()), (ErrorKind::Format, Some("from_buffers")));
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_union_is_refused_inside_a_union_even_behind_an_index() -> Result<()> {
    let union = |first: &str| format!(r#"{{"class": "UnionArray", "index": "i64", "contents": [{first}, "bool"]}}"#);
    let indexed = format!(r#"{{"class": "IndexedArray", "index": "i64", "content": {}}}"#, union("\"int8\""));
    let error = Array::from_buffers(&Form::from_json(&union(&indexed))?, 0, &Buffers::new()).unwrap_err();
    assert!(error.to_string().contains("a union cannot hold a union"), "{error}");
    Ok(())
}

#[test]
fn strings_stay_strings_under_an_index_with_a_role() -> Result<()> {
    let (strings, _, mut buffers) = Array::from_json(r#"["ab", "c"]"#)?.to_buffers()?;
    let form = format!(
        r#"{{"class": "IndexedArray", "index": "i32", "form_key": "top", "parameters": {{"__array__": "label"}},
            "content": {}}}"#,
        strings.to_json()
    );
    buffers.insert("top-index", [1i32, 0].map(i32::to_le_bytes).concat());
    assert_eq!(Array::from_buffers(&Form::from_json(&form)?, 2, &buffers)?.to_packed().to_json()?, r#"["c","ab"]"#);
    Ok(())
}
