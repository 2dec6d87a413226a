//! Broadcasting, and the operations that line several arrays up.

use gawky::{Array, Axis, Broadcast, Condition, ErrorKind, Result, Zip, broadcast, if_else, s, zip, zip_no_broadcast};

use crate::support::{assert_is, failure, json, test_devices};

#[test]
fn an_item_repeats_along_its_list_past_empty_ones() {
    for device in test_devices() {
        let x = json("[[], [5, 6], [], [], [7], [], []]", &device);
        let s = json("[100, 200, 300, 400, 500, 600, 700]", &device);
        assert_is(&(x + s), "7 * var * int64", "[[],[205,206],[],[],[507],[],[]]");
    }
}

#[test]
fn regular_arrays_align_on_the_right_and_ragged_ones_on_the_left() {
    for device in test_devices() {
        let (x, y) = (json("[[1, 2], [3, 4]]", &device), json("[10, 20]", &device));
        assert_is(&(&x + &y), "2 * var * int64", "[[11,12],[23,24]]");
        assert_is(&(x.to_regular(1) + &y), "2 * 2 * int64", "[[11,22],[13,24]]");
        assert_is(&(x.to_regular(1) + y.slice(y.gt(0))), "2 * 2 * int64", "[[11,22],[13,24]]");
    }
}

#[test]
fn a_regular_list_of_one_stretches_and_a_variable_one_does_not() {
    for device in test_devices() {
        let (x, ones) = (json("[[1, 2], []]", &device), json("[[10], [20]]", &device));
        assert_is(&(&x + ones.to_regular(1)), "2 * var * int64", "[[11,12],[]]");
        assert!(failure(&(&x + &ones)).starts_with("add: the lists at [0] have different lengths: 2 and 1"));
    }
}

#[test]
fn an_array_stretches_if_it_turns_out_to_have_one_item() {
    for device in test_devices() {
        let x = json("[1, 2, 3]", &device);
        let above = |cut: i32| x.slice(x.gt(cut));
        assert_is(&(above(2) + &x), "3 * int64", "[4,5,6]");
        assert_is(&(above(2) + above(1)), "2 * int64", "[5,6]");
        assert_is(&(above(1) + above(2)), "2 * int64", "[5,6]");
        assert_is(&(above(2) + above(3)), "0 * int64", "[]");
        assert!(failure(&(above(0) + above(1))).starts_with("add: the arrays have different lengths: 3 and 2"));
    }
}

#[test]
fn lists_on_one_domain_are_not_checked() -> Result<()> {
    let events = Array::from_json(r#"[[{"x": 1, "y": 2}], []]"#)?;
    let [x, y] = events.unzip();
    assert_eq!((&x * &y).explain()?.kernels(), (&x * 2).explain()?.kernels());
    Ok(())
}

#[test]
fn a_mismatch_names_the_row_the_lengths_and_the_caller() {
    for device in test_devices() {
        let a = json("[[[1]], null, [[], [2, 3, 4], [5]]]", &device);
        let b = json("[[[1]], [[9, 9]], [[], [2, 3], []]]", &device);
        let (sum, line) = (&a + &b, line!());
        let error = sum.num(0).eval().expect_err("the lists differ");
        assert_eq!((error.kind(), error.location().map(|at| at.line())), (ErrorKind::Broadcast, Some(line)));
        assert_eq!(format!("{error:#}"), "add: the lists at [2, 1] have different lengths: 3 and 2");
    }
}

#[test]
fn known_lengths_fail_while_recording() {
    let error = (Array::from(vec![1, 2, 3]) * Array::from(vec![1, 2])).check().expect_err("the lengths differ");
    assert!(error.to_string().starts_with("multiply: the arrays have different lengths: 3 and 2"), "{error}");
}

#[test]
fn what_is_masked_or_sliced_away_never_fails() {
    for device in test_devices() {
        let (a, b) = (json("[[1, 2], [3], [4]]", &device), json("[[1], [3], [4]]", &device));
        assert_is(&(a.mask(json("[false, true, true]", &device)) + &b), "3 * option[var * int64]", "[null,[6],[8]]");
        assert_is(&(a.slice(s![1..]) + b.slice(s![1..])), "2 * var * int64", "[[6],[8]]");
        let exponents = json("[2, -1]", &device);
        assert_is(&exponents.power(exponents.mask(exponents.gt(0))), "2 * ?int64", "[4,null]");
    }
}

#[test]
fn unlike_layouts_with_narrow_offsets_broadcast() -> Result<()> {
    let form = gawky::Form::from_json(
        r#"{"class": "ListArray", "starts": "i32", "stops": "i32", "form_key": "lists",
            "content": {"class": "NumpyArray", "primitive": "int8", "form_key": "items"}}"#,
    )?;
    let mut buffers = gawky::Buffers::new();
    buffers.insert("lists-starts", [2i32, 9, 0].map(i32::to_le_bytes).concat());
    buffers.insert("lists-stops", [4i32, 9, 1].map(i32::to_le_bytes).concat());
    buffers.insert("items-data", vec![3u8, 99, 1, 2]);
    for device in test_devices() {
        let scattered = Array::from_buffers(&form, 3, &buffers)?.to_device(&device);
        assert_is(&(scattered + json("[[10, 20], [], [30]]", &device)), "3 * var * int64", "[[11,22],[],[33]]");
    }
    Ok(())
}

#[test]
fn a_total_that_may_be_missing_leaves_lists_as_they_are() -> Result<()> {
    let x = Array::from_json("[[1, 5], []]")?;
    let below = x.max(Axis::All) - &x;
    assert!(below.item_type()?.to_string().starts_with("var * "));
    assert_eq!(below.to_json()?, "[[4,0],[]]");
    Ok(())
}

#[test]
fn each_member_of_a_union_is_broadcast_by_itself() {
    for device in test_devices() {
        let (a, b) = (json("[1, [2, 3], [4]]", &device), json("[[10], 20, [30]]", &device));
        assert_is(&(a + b), "3 * union[var * int64, int64]", "[[11],[22,23],[34]]");
    }
}

#[test]
fn broadcast_shares_missing_items_down_to_its_limit() {
    for device in test_devices() {
        let (a, b) = (json("[[1, null], [2]]", &device), json("[7, null]", &device));
        assert_is(&broadcast([&a, &b])[1], "2 * option[var * ?int64]", "[[7,null],null]");
        assert_is(&broadcast(Broadcast::new([&a, &b]).depth_limit(1))[0], "2 * var * ?int64", "[[1,null],[2]]");
        let rigid = broadcast(Broadcast::new([&a, &b]).left_broadcast(false));
        assert!(failure(&rigid[0]).starts_with("broadcast: at [0], one item meets a list of 2"));
    }
}

#[test]
fn zip_keeps_missing_numbers_inside_and_missing_lists_outside() {
    for device in test_devices() {
        let (a, b) = (json("[[1, null], null]", &device), json("[7, 8]", &device));
        assert_is(
            &zip([&a, &b]),
            "2 * option[var * (?int64, int64)]",
            "[[{\"0\":1,\"1\":7},{\"0\":null,\"1\":7}],null]",
        );
        let outside = zip(Zip::new([("a", &a), ("b", &b)]).optiontype_outside_record(true).with_name("P"));
        assert_is(&outside, "2 * option[var * ?P[a: int64, b: int64]]", r#"[[{"a":1,"b":7},null],null]"#);
    }
}

#[test]
fn zip_refuses_bad_fields() -> Result<()> {
    let (x, y) = (Array::from_json("[[1], []]")?, Array::from_json("[[], [1]]")?);
    assert!(failure(&zip([("x", &x), ("x", &x)])).starts_with("zip: there are two fields named \"x\""));
    assert!(failure(&zip(Vec::<Array>::new())).starts_with("zip: needs at least one array"));
    assert!(failure(&zip(Zip::new([&x]).depth_limit(0))).starts_with("zip: the depth limit must be at least 1"));
    assert!(failure(&zip_no_broadcast([&x, &y])).contains("the lists at [0] have different lengths: 1 and 0"));
    Ok(())
}

#[test]
fn with_field_replaces_in_place_and_follows_a_path() {
    for device in test_devices() {
        let events = json(r#"[{"id": 1, "jets": [{"pt": 40}, {"pt": 25}]}, {"id": 2, "jets": []}]"#, &device);
        let changed = events.with_field(["jets", "id"], events.field("id")).with_field("id", "a");
        let expected = r#"[{"id":"a","jets":[{"pt":40,"id":1},{"pt":25,"id":1}]},{"id":"a","jets":[]}]"#;
        assert_is(&changed, "2 * {id: string, jets: var * {pt: int64, id: int64}}", expected);
        assert!(failure(&events.with_field(["jet", "id"], 0)).contains("did you mean \"jets\"?"));
        assert!(failure(&events.field("id").with_field("x", 0)).starts_with("with_field: needs records"));
    }
}

#[test]
fn if_else_minds_only_the_chosen_branch() {
    for device in test_devices() {
        let condition = json("[[true, false], [false], [true, null]]", &device);
        let (then, otherwise) = (json("[[1, null], null, null]", &device), json("[[7, 8], [9], [5, 6]]", &device));
        assert_is(&if_else(&condition, then, otherwise), "3 * var * ?int64", "[[1,8],[9],[null,null]]");
    }
}

#[test]
fn if_else_goes_only_as_deep_as_its_condition() {
    for device in test_devices() {
        let (condition, lists) = (json("[true, false]", &device), json("[[1, 2], [3]]", &device));
        assert_is(
            &if_else(&condition, &lists, json("[[], [4.5, 5]]", &device)),
            "2 * var * float64",
            "[[1.0,2.0],[4.5,5.0]]",
        );
        assert_is(&if_else(&condition, &lists, 0), "2 * union[var * int64, int64]", "[[1,2],0]");
        assert_is(&if_else(json("[null, true]", &device), &lists, &lists), "2 * option[var * int64]", "[null,[3]]");
        assert_is(&if_else(Condition::new(&condition).mergebool(false), true, 5), "2 * union[bool, int64]", "[true,5]");
    }
}

#[test]
fn a_mask_must_be_boolean() -> Result<()> {
    let x = Array::from_json("[1, 0]")?;
    assert!(failure(&x.mask(&x)).starts_with("mask: the mask is int64, not bool"));
    Ok(())
}

#[test]
fn host_operands_meet_on_the_device() -> Result<()> {
    for device in test_devices().into_iter().filter(gawky::Device::is_gpu) {
        let product = Array::from(vec![10, 20, 30]) * json("[[1.5, 2.5], [], [4.0]]", &device);
        let picked = product.slice(Array::from(vec![2, 0]));
        assert_eq!(picked.device()?, device);
        assert_is(&picked, "2 * var * float64", "[[120.0],[15.0,25.0]]");
    }
    Ok(())
}
