use gawky::{Array, Buffers, ErrorKind, Form, NewAxis, Reduce, Result, Slice, Span, s};

use crate::support::{assert_fails, assert_gives, test_devices};

const LISTS: &str = "[[1, 2, 3], [], [4, 5]]";
const RECORDS: &str = r#"[[{"x": 1, "y": [11]}, {"x": 4, "y": [12, 22]}, {"x": 9, "y": [13, 23, 33]}], [],
                          [{"x": 16, "y": [14, 24, 34, 44]}]]"#;

/// Where the int64 buffer that starts with `first` lies.
fn address(array: &Array, first: i64) -> Result<Option<*const u8>> {
    let (_, _, buffers) = array.to_buffers()?;
    Ok(buffers.iter().find(|(_, bytes)| bytes.starts_with(&first.to_le_bytes())).map(|(_, bytes)| bytes.as_ptr()))
}

#[test]
fn a_range_of_a_field_shares_its_content() -> Result<()> {
    let tails = "[[[], [22], [23, 33]], [], [[24, 34, 44]]]";
    assert_gives([RECORDS], |[x]| x.slice(s![.., .., "y", 1..]), tails, "3 * var * var * int64");

    let records = Array::from_json(RECORDS)?;
    let content = address(&records, 11)?;
    assert!(content.is_some());
    assert_eq!(address(&records.slice(s![.., .., "y", 1..]), 11)?, content);
    assert_eq!(address(&records.slice(s![.., .., "y", 1..]).to_packed(), 11)?, None);
    Ok(())
}

#[test]
fn whole_ranges_and_fields_compute_nothing() -> Result<()> {
    assert_eq!(Array::from_json(RECORDS)?.slice(s![.., .., "y", ..]).explain()?.stages(), 0);
    Ok(())
}

/// Python's rule, as a loop.
fn python_range(length: i64, start: Option<i64>, stop: Option<i64>, step: i64) -> Vec<i64> {
    let (first, last) = if step > 0 { (0, length) } else { (length - 1, -1) };
    let bound = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(first.min(last), first.max(last));
    let (start, stop) = (start.map_or(first, bound), stop.map_or(last, bound));
    let places = std::iter::successors(Some(start), |place| place.checked_add(step));
    places.take_while(|&place| if step > 0 { place < stop } else { place > stop }).collect()
}

#[test]
fn ranges_clip_as_in_python_however_large_their_numbers() -> Result<()> {
    let lists = Array::from_json("[[], [0], [0, 1], [0, 1, 2, 3, 4]]")?;
    let bounds = [None, Some(i64::MIN), Some(-4), Some(-1), Some(0), Some(2), Some(1 << 32), Some(i64::MAX)];
    for (start, stop) in bounds.into_iter().flat_map(|start| bounds.map(|stop| (start, stop))) {
        for step in [i64::MIN, -2, -1, 1, 3, 1 << 32, i64::MAX] {
            let span = Span::new(start, stop).step(step);
            let expected = [0, 1, 2, 5].map(|length| python_range(length, start, stop, step));
            assert_eq!(lists.slice(s![.., span]).to_json()?, format!("{expected:?}").replace(' ', ""), "{span:?}");
            assert_eq!(lists.slice(3).slice(span).to_vec::<i64>()?, expected[3], "{span:?}");
        }
    }
    Ok(())
}

#[test]
fn index_arrays_and_ranges_combine() {
    assert_gives([LISTS], |[x]| x.slice(s![[2, 2, 0], ..;-1]), "[[5, 4], [5, 4], [3, 2, 1]]", "3 * var * int64");
    assert_gives([LISTS], |[x]| x.slice(s![[0, 2], [-1, 0]]), "[3, 4]", "2 * int64");
    assert_gives([LISTS], |[x]| x.slice(s![..;2, [1, 0]]), "[[2, 1], [5, 4]]", "2 * 2 * int64");
    assert_gives([LISTS], |[x]| x.slice(s![[true, false, true], [2, 0]]), "[3, 4]", "2 * int64");
    assert_gives([LISTS], |[x]| x.slice(s![NewAxis, 2, ..., NewAxis]), "[[[4], [5]]]", "1 * var * 1 * int64");
}

#[test]
fn the_type_of_an_index_picks_its_rule() {
    let inputs = ["[[1, 2], [3, 4]]", "[[1], [0]]"];
    assert_gives(inputs, |[x, i]| x.slice(i), "[[2], [3]]", "2 * var * int64");
    assert_gives(inputs, |[x, i]| x.slice(i.to_regular(1)), "[[[3, 4]], [[1, 2]]]", "2 * 1 * var * int64");
    let crossed = |[x, i]: [Array; 2]| x.slice(s![i.to_regular(1), [0, 1]]);
    assert_gives(inputs, crossed, "[[3, 4], [1, 2]]", "2 * 2 * int64");
}

#[test]
fn a_missing_index_gives_a_missing_item() {
    assert_gives(["[1, 2, 3]", "[true, null, false]"], |[x, m]| x.slice(m), "[1, null]", "2 * ?int64");
    assert_gives([LISTS, "[2, null]"], |[x, i]| x.slice(s![i, 1..]), "[[5], null]", "2 * option[var * int64]");
    let mask = "[[null, false, true], [], null]";
    assert_gives([LISTS, mask], |[x, m]| x.slice(m), "[[null, 3], [], null]", "3 * option[var * ?int64]");
}

#[test]
fn an_empty_mask_fits_anything_even_before_it_is_computed() {
    let inputs = ["[[1, 2], [3, 4]]", "[5, 6, 7]"];
    let above = |y: &Array, least: i64| y.slice(y.gt(least)).gt(0);
    assert_gives(inputs, |[x, y]| x.slice(above(&y, 9)), "[]", "0 * var * int64");
    assert_gives(inputs, |[x, y]| x.slice(s![.., above(&y, 9)]), "[[], []]", "2 * 0 * int64");
    assert_gives(inputs, |[x, y]| x.slice(above(&y, 5)), "[[1, 2], [3, 4]]", "2 * var * int64");
    assert_fails(inputs, |[x, y]| x.slice(above(&y, 6)), "slice: the index has 1 elements, and the array has 2");
}

#[test]
fn a_ragged_index_may_meet_a_missing_list() {
    let inputs = ["[[[], [7], null, [8, 9]]]", "[[[null], [0], [5], [1]]]"];
    assert_gives(inputs, |[x, i]| x.slice(i), "[[[null], [7], null, [9]]]", "1 * var * option[var * ?int64]");
}

#[test]
fn lists_that_were_selected_away_never_fail() {
    assert_gives([LISTS], |[x]| x.slice(x.num(1).gt(0)).slice(s![.., -1]), "[3, 5]", "2 * int64");
    assert_gives([LISTS], |[x]| x.mask(x.num(1).gt(0)).slice(s![.., 0]), "[1, null, 4]", "3 * ?int64");
    assert_gives([LISTS], |[x]| x.slice(s![2.., 1]), "[5]", "1 * int64");
}

#[test]
fn a_check_covers_rows_that_are_dropped_later() {
    let message = "slice: index 0 is out of range for the list at [1], which has 0 elements\n  help: `firsts`";
    assert_fails([LISTS], |[x]| x.slice(s![.., 0]).slice([true, false, true]), message);
}

#[test]
fn errors_name_the_row_the_index_and_the_length() {
    let refuses =
        |slice: Slice, message: &str| assert_fails([LISTS], |[x]| x.slice(&slice), &format!("slice: {message}"));
    let index = |json| Array::from_json(json).expect("it is JSON");
    refuses(s![-4], "index -4 is out of range for an array of 3 elements");
    refuses(s![[0, 3]], "index 3 is out of range for an array of 3 elements");
    refuses(s![Array::from(vec![u64::MAX])], "index 9223372036854775807 is out of range");
    refuses(s![.., 1i64 << 32], "index 4294967296 is out of range for the list at [0], which has 3 elements");
    refuses(s![index("[[0], [], [1, -3]]")], "index -3 at [2, 1] is out of range for a list of 2 elements");
    refuses(s![[true, false]], "the index has 2 elements, and the array has 3");
    refuses(s![index("[[true, true, true], [], [true]]")], "the list at [2] has 2 elements, and its index has 1");
    refuses(s![0, 0, 0], "the slice has more axes than the array");
    refuses(s![..;0], "a range cannot have a step of 0");
    refuses(s![..., ...], "a slice has at most one ellipsis");
    refuses(s![[0, 1], [0, 1, 2]], "index arrays of the shapes [[2], [3]] do not broadcast");
    refuses(s![index("[0.5]")], "an index must hold integers or booleans, not float64");
    refuses(s!["x"], "there is no field \"x\": the items are int64, not records");
}

#[test]
fn an_error_names_the_line_and_a_near_field() -> Result<()> {
    let (error, line) = (Array::from_json(r#"[{"phi": 1}]"#)?.field("Phi").check().unwrap_err(), line!());
    assert_eq!((error.kind(), error.location().map(|at| at.line())), (ErrorKind::Field, Some(line)));
    assert!(error.to_string().contains(r#"did you mean "phi"?"#), "{error}");
    Ok(())
}

#[test]
fn one_item_is_an_array_a_record_or_a_scalar() -> Result<()> {
    for device in test_devices() {
        let record = Array::from_json(RECORDS)?.to_device(&device).slice(s![0, -1]);
        assert_eq!(record.field("x").item::<i64>()?, 9, "on {device}");
        assert_eq!(record.slice(s!["y", 1..]).to_vec::<i64>()?, [23, 33], "on {device}");
        assert_eq!(record.slice(["x"]).to_json()?, r#"{"x":9}"#, "on {device}");
        assert_eq!(record.slice(0).check().unwrap_err().kind(), ErrorKind::Index);

        let mixed = Array::from_json(r#"[1, [2, 3], null, "four"]"#)?.to_device(&device);
        assert_eq!(mixed.slice(1).to_vec::<i64>()?, [2, 3], "on {device}");
        assert!(mixed.slice(2).to_option()?.is_none(), "on {device}");
        assert_eq!(mixed.slice(3).slice(1..).to_json()?, r#""our""#, "on {device}");
    }
    Ok(())
}

#[test]
fn below_records_each_selector_starts_from_the_top_of_the_fields() {
    let input = [r#"[{"x": [[1, 2], [3, 4]]}]"#];
    assert_gives(input, |[x]| x.slice(s![..., 0]), r#"[{"x": [1, 2]}]"#, "1 * {x: var * int64}");
    assert_gives(input, |[x]| x.slice(s!["x", ..., 0]), "[[1, 3]]", "1 * var * int64");
}

#[test]
fn offsets_may_be_32_bit_at_every_level() -> Result<()> {
    let form = r#"{"class": "ListOffsetArray", "offsets": "i32", "form_key": "a", "content":
                  {"class": "ListOffsetArray", "offsets": "i32", "form_key": "b", "content":
                  {"class": "NumpyArray", "primitive": "uint8", "form_key": "c"}}}"#;
    let bytes = |offsets: &[i32]| offsets.iter().flat_map(|offset| offset.to_le_bytes()).collect::<Vec<u8>>();
    let mut buffers = Buffers::new();
    buffers.insert("a-offsets", bytes(&[0, 2, 3, 5, 7]));
    buffers.insert("b-offsets", bytes(&[0, 1, 3, 6, 6, 7, 9, 9]));
    buffers.insert("c-data", [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    for device in test_devices() {
        let x = Array::from_buffers(&Form::from_json(form)?, 4, &buffers)?.to_device(&device);
        assert_eq!(x.slice(s![.., 0]).to_json()?, "[[1],[4,5,6],[],[8,9]]", "on {device}");
        assert_eq!(x.slice(s![.., -1]).slice(2..).to_json()?, "[[7],[]]", "on {device}");
        assert_eq!(x.num(1).to_vec::<i64>()?, [2, 1, 2, 2], "on {device}");
        assert_eq!(x.pad_none(2).drop_none(1).to_json()?, x.to_json()?, "on {device}");
    }
    Ok(())
}

#[test]
fn masks_and_per_list_indexes_fuse_into_one_stage() -> Result<()> {
    let x = Array::from_json("[[10, 40, 50], [], [20, 70, 60]]")?;
    let busy = x.slice(x.num(1).gt(1));
    let hard = busy.slice(busy.gt(30));
    let total = hard.slice(hard.argmin(Reduce::axis(1).keepdims(true))).flatten(1).sum(0);
    assert_eq!(total.explain()?.stages(), 1, "{}", total.explain()?);
    assert!(!total.explain()?.to_string().contains("total max"), "the place of a minimum needs no check");
    assert_eq!(total.item::<i64>()?, 100);
    Ok(())
}

#[test]
fn an_arg_of_other_lists_or_of_no_item_is_still_checked() {
    let greatest = Reduce::axis(1).keepdims(true);
    let message = "slice: index 2 is out of range for the list at [0], which has 1 elements";
    assert_fails([LISTS], |[x]| x.slice(s![.., ..1]).slice(x.argmax(greatest.clone())), message);
    let unmasked = |[x]: [Array; 1]| x.slice(x.argmax(greatest.clone().mask_identity(false)).from_regular(1));
    assert_fails([LISTS], unmasked, "slice: index -1 at [1] is out of range for a list of 0 elements");
}

#[test]
fn fields_are_listed_picked_and_dropped() -> Result<()> {
    let records = Array::from_json(RECORDS)?;
    assert_eq!((records.fields()?, records.is_tuple()?), (vec!["x".into(), "y".into()], false));
    assert_eq!(records.slice(["y", "x"]).item_type()?.to_string(), "var * {y: var * int64, x: int64}");
    assert_eq!(records.without_field(["y"]).item_type()?.to_string(), "var * {x: int64}");
    assert_gives([RECORDS], |[x]| x.unzip::<2>()[0].clone(), "[[1, 4, 9], [], [16]]", "3 * var * int64");
    assert_fails([RECORDS], |[x]| x.unzip::<3>()[0].clone(), "unzip: 3 fields are asked for, and there are 2");
    assert_fails([RECORDS], |[x]| x.slice(["x", "x"]), "slice: the field \"x\" is asked for twice");
    Ok(())
}

#[test]
fn take_looks_up_every_index_in_the_whole_array() {
    use crate::support::{assert_fails, assert_gives};

    let take = |[table, indexes]: [Array; 2]| table.take(indexes);
    let table = r#"[["a"], null, ["b", "c"]]"#;
    let found = r#"[[["b", "c"], null], null, [], [null, ["a"]]]"#;
    assert_gives([table, "[[2, null], null, [], [1, -3]]"], take, found, "4 * option[var * option[var * string]]");
    assert_gives(["[]", "[[], [null]]"], take, "[[], [null]]", "2 * var * ?unknown");
    assert_fails([table, "[[0], [3]]"], take, "take: index 3 is out of range");
    assert_fails([table, "[[true]]"], take, "take: the indexes must be integers");
    assert_fails([table, r#"["a"]"#], take, "take: an index must hold integers");
}
