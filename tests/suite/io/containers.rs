use std::sync::{Arc, Mutex};

use gawky::{Array, BufferOptions, Buffers, Form, Result};

use super::assert_fails_with;
use crate::support::test_devices;

#[test]
fn big_endian_buffers_are_swapped() -> Result<()> {
    let form = Form::from_json(
        r#"{"class": "ListOffsetArray", "offsets": "i32", "form_key": "a",
            "content": {"class": "NumpyArray", "primitive": "int16", "form_key": "b"}}"#,
    )?;
    let mut buffers = Buffers::new();
    buffers.insert("a-offsets", [0, 0, 0, 0, 0, 0, 0, 2]);
    buffers.insert("b-data", [0x01, 0x02, 0xff, 0xfe]);
    let array = Array::from_buffers_with(&form, &[1], &buffers, &BufferOptions::new().big_endian(true))?;
    assert_eq!(array.to_json()?, "[[258,-2]]");
    Ok(())
}

#[test]
fn a_lazy_container_is_asked_only_for_the_field_that_is_used() -> Result<()> {
    let parts = [r#"[{"x": [1, 2], "y": [0.5]}]"#, r#"[{"x": [], "y": []}, {"x": [4], "y": [1.5]}]"#];
    let options = BufferOptions::new().key_format("{partition}:{form_key}-{attribute}");
    for (device, lengths) in test_devices().iter().flat_map(|device| [(device, &[1][..]), (device, &[1, 2])]) {
        let stored = parts.iter().map(|part| Array::from_json(part)?.to_buffers()).collect::<Result<Vec<_>>>()?;
        let (form, asked) = (stored[0].0.clone(), Arc::new(Mutex::new(Vec::new())));
        let log = asked.clone();
        let fetch = move |name: &str| {
            let (partition, name) = name.split_once(':').unwrap();
            log.lock().unwrap().push(name.to_owned());
            stored[partition.parse::<usize>().unwrap()].2.get(name).map(<[u8]>::to_vec).ok_or("absent")
        };
        let array = Array::from_lazy_buffers(&form, lengths, fetch, &options)?;
        assert_eq!((array.len()?, asked.lock().unwrap().len()), (lengths.iter().sum(), 0));

        let sums = array.field("x").to_device(device).sum(1).to_vec::<i64>()?;
        assert_eq!(sums, [3, 0, 4][..array.len()?], "on {device}");
        let mut asked = asked.lock().unwrap().clone();
        asked.sort();
        assert_eq!(asked, ["node1-offsets", "node2-data"].map(|name| vec![name; lengths.len()]).concat());
    }
    Ok(())
}

#[test]
fn names_that_cannot_tell_buffers_apart_are_refused() -> Result<()> {
    let array = Array::from_json("[[1]]")?;
    assert_fails_with(array.to_buffers_with(&BufferOptions::new().key_format("x")), "two buffers");
    let (form, _, buffers) = array.to_buffers()?;
    assert_fails_with(Array::from_buffers_with(&form, &[1, 1], &buffers, &BufferOptions::new()), "{partition}");
    Ok(())
}

#[test]
fn forms_of_records_may_be_nested_up_to_the_limit() -> Result<()> {
    let record = r#"{"class": "RecordArray", "fields": ["x"], "contents": ["#;
    let nested = |depth| record.repeat(depth) + r#""int8""# + &"]}".repeat(depth);
    let form = Form::from_json(&nested(100))?;
    assert_eq!(Form::from_json(&form.to_json())?, form);
    for depth in [101, 5_000] {
        assert_fails_with(Form::from_json(&nested(depth)), "nested more than 100 deep");
    }
    Ok(())
}
