//! Reducers, statistics, sorting and the operations on types.

mod large;
mod reducers;
mod sorting;
mod statistics;
mod type_strings;
mod types;

use gawky::{Array, Buffers, Form, JsonOptions, Result};

use crate::support::test_devices;

/// JSON in which `"nan"`, `"inf"` and `"-inf"` are floats, and `{"re": _, "im": _}` is a complex number.
fn spelling() -> JsonOptions {
    JsonOptions::new().nan_string("nan").posinf_string("inf").neginf_string("-inf").complex_record_fields("re", "im")
}

fn json(text: &str) -> Array {
    Array::from_json_with(text, &spelling()).expect("the test's JSON is valid")
}

/// Checks the item type and the values of a result on every device. Spaces in the values do not count.
#[track_caller]
fn expect(input: &Array, operation: impl Fn(&Array) -> Array, item_type: &str, values: &str) {
    for device in test_devices() {
        let result = operation(&input.to_device(&device));
        let found = result.item_type().and_then(|item| Ok((item.to_string(), result.to_json_with(&spelling())?)));
        assert_eq!(found.unwrap(), (item_type.into(), values.replace(' ', "")), "on {device}");
    }
}

/// An array from a Form, whose buffers are all of int32.
fn encoded(form: &str, length: usize, integers: &[(&str, &[i32])]) -> Result<Array> {
    let mut buffers = Buffers::new();
    for (name, integers) in integers {
        buffers.insert(*name, integers.iter().flat_map(|integer| integer.to_le_bytes()).collect::<Vec<u8>>());
    }
    Array::from_buffers(&Form::from_json(form)?, length, &buffers)
}

/// `[[3, 1, 2], [], [5, 4]]` of type `var * ?int32`, with 32-bit offsets that skip some content and no mask.
fn unmasked_lists() -> Result<Array> {
    let form = r#"{"class": "ListOffsetArray", "offsets": "i32", "form_key": "l", "content":
        {"class": "UnmaskedArray", "content": {"class": "NumpyArray", "primitive": "int32", "form_key": "x"}}}"#;
    encoded(form, 3, &[("l-offsets", &[1, 4, 4, 6]), ("x-data", &[9, 3, 1, 2, 5, 4, 9])])
}
