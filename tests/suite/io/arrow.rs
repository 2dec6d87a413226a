use std::sync::Arc;

use arrow_array::ffi::to_ffi;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, DictionaryArray, Int8Array, Int64Array, ListArray, StringArray, StructArray};
use gawky::{Array, ArrowArray, ArrowSchema, Result, open, s, zip};

use super::{Scratch, assert_fails_with, type_and_values};

pub fn imported(array: &dyn arrow_array::Array) -> Result<Array> {
    let (mut array, mut schema) = to_ffi(&array.to_data()).unwrap();
    // SAFETY: both structures are Arrow's own, and were made together.
    unsafe {
        Array::from_arrow(
            &ArrowSchema::from_raw((&raw mut schema).cast()),
            ArrowArray::from_raw((&raw mut array).cast()),
        )
    }
}

fn exported_and_imported(array: &Array) -> Result<Array> {
    let (schema, array) = array.to_arrow()?;
    // SAFETY: the two were made together.
    unsafe { Array::from_arrow(&schema, array) }
}

/// One of each kind that both Arrow and Parquet hold.
pub fn samples() -> Result<Vec<Array>> {
    let texts = [
        "[]",
        "[[], []]",
        "[null, null]",
        "[[true, null], null, []]",
        r#"[{"": 1}]"#,
        r#"[{"a": null}, null, {"a": "x"}]"#,
        r#"[{"a": [{"b": 1.5, "c": ["x", ""]}, null], "d": 18446744073709551615}, {"a": [], "d": 0}]"#,
    ];
    let mut samples = texts.into_iter().map(Array::from_json).collect::<Result<Vec<_>>>()?;
    let lists = Array::from_json("[[1, 2, 3], [], [4, 5]]")?;
    samples.extend([
        lists.slice(s![[2, 0, 2], 1..]).eval()?,
        lists.combinations(2),
        zip([("x", &lists)]).with_name("Hit"),
        Array::from_iter([Some([[1u8, 2]; 3]), None, Some([[3, 4]; 3])]),
        Array::from_iter([vec![None, Some([Some(1.5f32), None])], vec![]]),
    ]);
    Ok(samples)
}

#[test]
fn types_and_values_survive_the_c_interface_and_files() -> Result<()> {
    let scratch = Scratch::new();
    let union = Array::from_json(r#"[1, "a", [2], null, 3]"#)?;
    for array in samples()?.into_iter().chain([union.slice(s![..;-1]), union, Array::from_json("[{}, {}]")?]) {
        let expected = type_and_values(&array)?;
        assert_eq!(type_and_values(&exported_and_imported(&array)?)?, expected);
        assert_eq!(type_and_values(&Array::from_arrow_stream(array.to_arrow_stream()?)?)?, expected);
        for path in ["a.arrow", "a.arrows"].map(|name| scratch.path(name)) {
            array.save(&path)?;
            assert_eq!(type_and_values(&open(&path)?)?, expected);
        }
    }
    Ok(())
}

#[test]
fn a_round_trip_shares_its_buffers() -> Result<()> {
    let addresses =
        |array: &Array| Ok(array.to_buffers()?.2.iter().map(|(_, bytes)| bytes.as_ptr()).collect::<Vec<_>>());
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>([Some(vec![Some(1), None]), None]);
    let masked = imported(&lists)?;
    assert!(addresses(&masked)?.contains(&lists.values().to_data().buffers()[0].as_ptr()));
    for array in [masked, Array::from_json(r#"[{"x": [1.5, 2.5], "s": "abc"}]"#)?] {
        assert_eq!(addresses(&exported_and_imported(&array)?)?, addresses(&array)?);
    }
    Ok(())
}

#[test]
fn slices_with_nulls_start_where_they_should() -> Result<()> {
    let values = [Some(10), None, Some(30), Some(40), None, Some(60), None, Some(80), Some(90), None];
    let numbers = Int64Array::from(values.to_vec());
    assert_eq!(imported(&numbers.slice(3, 6))?.to_json()?, "[40,null,60,null,80,90]");

    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(values.map(|value| value.map(|_| [value, None])));
    let records = StructArray::try_from(vec![("n", Arc::new(numbers) as ArrayRef), ("l", Arc::new(lists))]).unwrap();
    assert_eq!(imported(&records.slice(4, 2))?.to_json()?, r#"[{"n":null,"l":null},{"n":60,"l":[60,null]}]"#);
    Ok(())
}

#[test]
fn a_dictionary_becomes_distinct_categories() -> Result<()> {
    let words = Arc::new(StringArray::from(vec![Some("a"), Some("b"), None, Some("a")]));
    let array =
        imported(&DictionaryArray::new(Int8Array::from(vec![Some(3), None, Some(1), Some(2), Some(0)]), words))?;
    assert_eq!(type_and_values(&array)?, ("5 * ?categorical[type=string]".into(), r#"["a",null,"b",null,"a"]"#.into()));
    assert_eq!(array.categories().to_json()?, r#"["a","b"]"#);
    Ok(())
}

#[test]
fn batches_that_overflow_their_keys_together_are_read_in_chunks() -> Result<()> {
    let batch = |first: i32| {
        let words = Arc::new(StringArray::from_iter_values((first..first + 100).map(|word| word.to_string())));
        let column = Arc::new(DictionaryArray::new(Int8Array::from_iter_values(0..100), words)) as ArrayRef;
        arrow_array::RecordBatch::try_from_iter([("word", column)]).unwrap()
    };
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch(0).schema()).unwrap();
    [0, 100].into_iter().for_each(|first| writer.write(&batch(first)).unwrap());
    let scratch = Scratch::new();
    let path = scratch.write("a.arrows", writer.into_inner().unwrap());
    assert_eq!(open(&path)?.eval().unwrap_err().kind(), gawky::ErrorKind::Limit);
    let second = gawky::open_chunk(&path, &gawky::OpenOptions::new(), 100, 1)?;
    assert_eq!(second.slice(s![..1]).to_json()?, r#"[{"word":"100"}]"#);
    Ok(())
}

#[test]
fn a_file_of_another_format_is_not_called_cut_short() {
    let scratch = Scratch::new();
    assert_fails_with(open(scratch.write("a.feather", "FEA1 and more")), "version 1 of Feather");
    assert_fails_with(open(scratch.write("a.arrow", "a,b\n1,2\n")), "not an Arrow file");
}
