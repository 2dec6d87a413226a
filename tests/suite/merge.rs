//! Concatenating, filling and the other operations that merge types.

use gawky::{Array, Axis, Concatenate, Operand, Result, broadcast_fields, concatenate, s, zip};

use crate::support::{assert_is, failure, json, test_devices};

#[test]
fn types_merge_where_they_can_and_form_a_union_elsewhere() {
    for device in test_devices() {
        for (a, b, merged, values) in [
            ("[true]", "[2.5]", "2 * float64", "[1.0,2.5]"),
            ("[[1], []]", "[null]", "3 * option[var * int64]", "[[1],[],null]"),
            ("[1, null]", r#"["a"]"#, "3 * union[?int64, ?string]", r#"[1,null,"a"]"#),
            (r#"[1, "a"]"#, r#"["b", [2]]"#, "4 * union[int64, string, var * int64]", r#"[1,"a","b",[2]]"#),
            (
                r#"[{"x": 1, "y": []}]"#,
                r#"[{"y": [2], "x": 3}]"#,
                "2 * {x: int64, y: var * int64}",
                r#"[{"x":1,"y":[]},{"x":3,"y":[2]}]"#,
            ),
        ] {
            assert_is(&concatenate([json(a, &device), json(b, &device)], 0), merged, values);
        }
        let apart = concatenate([json("[true]", &device), json("[2]", &device)], Concatenate::axis(0).mergebool(false));
        assert_is(&apart, "2 * union[bool, int64]", "[true,2]");
    }
}

#[test]
fn no_two_members_of_a_joined_union_could_merge() {
    let lists = ["[[1]]", r#"[["a"]]"#, "[[2, [3]]]"].map(|text| json(text, &gawky::Device::cpu()));
    assert_is(&concatenate(lists, 0), "3 * var * union[int64, var * int64, string]", r#"[[1],["a"],[2,[3]]]"#);
}

#[test]
fn a_missing_list_is_empty_and_a_scalar_joins_every_list() {
    for device in test_devices() {
        let operands =
            [json("[[1, 2], null, []]", &device).into(), Operand::from(0), json("[[], [3], [4]]", &device).into()];
        assert_is(&concatenate(operands, -1), "3 * var * int64", "[[1,2,0],[0,3],[0,4]]");
    }
}

#[test]
fn joining_a_few_lists_stays_in_one_stage() -> Result<()> {
    let (a, b) = (Array::from_json("[[1, 2], [], [3]]")?, Array::from_json("[[4], [5], []]")?);
    let total = concatenate([zip([("x", &a)]), zip([("x", &b)])], 1).field("x").sum(1);
    assert_eq!(total.explain()?.stages(), 1);
    assert_eq!(total.to_json()?, "[7,5,3]");
    Ok(())
}

#[test]
fn three_hundred_arrays_join_list_by_list() -> Result<()> {
    for device in test_devices() {
        let joined = concatenate((0..300).map(|k| json(&format!("[[{k}], []]"), &device)), 1).eval()?;
        assert_is(&joined.num(1), "2 * int64", "[300,0]");
        assert_eq!(joined.slice(s![0]).to_vec::<i64>()?, Vec::from_iter(0..300), "on {device}");
    }
    Ok(())
}

#[test]
fn many_lists_join_under_a_selection() {
    for device in test_devices() {
        let x = json("[[[1], [2, 3]], [[9]], [[], [4]]]", &device);
        let joined = concatenate(vec![x.slice(x.num(1).gt(1)); 9], 2);
        assert_is(&joined.sum(2), "2 * var * int64", "[[9,45],[0,36]]");
        assert_is(&joined.slice(s![0, 1, ..4]), "4 * int64", "[2,3,2,3]");
    }
}

#[test]
fn concatenate_refuses_what_has_no_answer() -> Result<()> {
    let (flat, lists) = (Array::from_json("[1, 2]")?, Array::from_json("[[1], [2]]")?);
    let kinds = (0..129).map(|k| zip([(format!("x{k}"), &flat)]));
    let long = Array::from_json("[[]]")?.pad_none(gawky::Padding::to(1 << 30).axis(1));
    for (array, message) in [
        (concatenate(Vec::<Array>::new(), 0), "needs at least one array"),
        (concatenate([&flat, &lists], 1), "axis 1 is out of range where an array has int64"),
        (concatenate([&flat, &lists], -1), "axis -1 is ambiguous"),
        (concatenate(kinds, 0), "a union of 129 types, and the limit is 128"),
        (concatenate([&long, &long], 1).num(1), "the list at [0] would have 2147483648 items"),
    ] {
        assert!(failure(&array).contains(message), "{}", failure(&array));
    }
    Ok(())
}

#[test]
fn fill_none_works_at_one_axis_or_all() {
    for device in test_devices() {
        let x = json("[[1, null], null]", &device);
        assert_is(&x.fill_none(0.5, -1), "2 * option[var * float64]", "[[1.0,0.5],null]");
        assert_is(&x.fill_none(json("[7, 8, 9]", &device), 0), "2 * var * ?int64", "[[1,null],[7,8,9]]");
        assert_is(&x.fill_none(0, Axis::All), "2 * union[var * int64, int64]", "[[1,0],0]");
        assert_is(&json(r#"["a", null, 1]"#, &device).fill_none("", -1), "3 * union[string, int64]", r#"["a","",1]"#);
    }
}

#[test]
fn records_gain_each_others_fields() {
    for device in test_devices() {
        let a = json(r#"[{"x": 1, "p": {"q": 2}}, null]"#, &device);
        let b = json(r#"[{"p": {"r": [3]}}]"#, &device);
        let filled = broadcast_fields([&a, &b]);
        assert_is(
            &filled[1],
            "1 * {x: ?unknown, p: {q: ?unknown, r: var * int64}}",
            r#"[{"x":null,"p":{"q":null,"r":[3]}}]"#,
        );

        let merged = concatenate([a, json(r#"[{"x": 2.5}]"#, &device)], 0).merge_union_of_records(0);
        let values = r#"[{"x":1.0,"p":{"q":2}},null,{"x":2.5,"p":null}]"#;
        assert_is(&merged, "3 * ?{x: float64, p: ?{q: int64}}", values);
        assert_is(&merged.merge_option_of_records(0).field("x"), "3 * ?float64", "[1.0,null,2.5]");
    }
}

#[test]
fn a_plain_integer_never_rounds_uint64() {
    for device in test_devices() {
        let ids = Array::from(vec![(1u64 << 60) + 1, u64::MAX]).to_device(&device);
        let small = ids.lt(i64::MAX as u64);
        assert_is(&ids.mask(&small).fill_none(0, 0), "2 * uint64", "[1152921504606846977,0]");
        assert_is(&gawky::if_else(&small, &ids, -1), "2 * int64", "[1152921504606846977,-1]");
        assert!(failure(&ids.mask(!small).fill_none(-1, 0)).contains("18446744073709551615, at [1]"));
    }
}
