use gawky::{Array, Axis, Result, Sort, s};

use super::{expect, json, unmasked_lists};
use crate::support::{failure, test_devices};

#[test]
fn nan_comes_first_and_missing_items_last_in_both_directions() {
    let x = json(r#"[[2.0, null, "nan", "-inf", 2.0], [], [null, null]]"#);
    let down = Sort::axis(1).ascending(false);
    expect(&x, |x| x.sort(1), "var * ?float64", r#"[["nan", "-inf", 2.0, 2.0, null], [], [null, null]]"#);
    expect(&x, |x| x.argsort(1), "var * int64", "[[2, 3, 0, 4, 1], [], [0, 1]]");
    expect(&x, |x| x.argsort(down), "var * int64", "[[2, 0, 4, 3, 1], [], [0, 1]]");
}

#[test]
fn a_view_sorts_only_its_own_items() -> Result<()> {
    let x = json("[[9, 8, 7, 6], [3, 1, 2], [], [5, 4], [0]]");
    expect(&x, |x| x.slice(s![1..4]).sort(1), "var * int64", "[[1, 2, 3], [], [4, 5]]");
    expect(&x, |x| x.slice(x.ne(8)).argsort(1), "var * int64", "[[2, 1, 0], [1, 2, 0], [], [1, 0], [0]]");
    expect(&unmasked_lists()?, |x| x.sort(1), "var * ?int32", "[[1, 2, 3], [], [4, 5]]");
    Ok(())
}

#[test]
fn missing_inner_lists_stay_where_they_are() {
    let x = json("[[[3, 2], null, [1, 0]], [null, [2, 1], [0]]]");
    let item = "var * option[var * int64]";
    expect(&x, |x| x.sort(2), item, "[[[2, 3], null, [0, 1]], [null, [1, 2], [0]]]");
    expect(&x, |x| x.sort(0), item, "[[[3, 2], null, [0, 0]], [null, [2, 1], [1]]]");
}

#[test]
fn places_on_an_outer_axis_count_short_and_missing_lists() {
    let x = json("[[3], null, [], [1, 5], [2, 4]]");
    expect(&x, |x| x.sort(0), "option[var * int64]", "[[1], [], [2, 4], [3, 5], null]");
    expect(&x, |x| x.argsort(0), "option[var * int64]", "[[3], [], [4, 4], [0, 3], null]");
    let deep = json("[[[1], []], [[], [7]], [[0], [6, 5]]]");
    expect(&deep, |x| x.argsort(0), "var * var * int64", "[[[2], []], [[], [2]], [[0], [1, 2]]]");
    expect(&deep, |x| x.argsort(1), "var * var * int64", "[[[0], []], [[], [1]], [[0], [1, 1]]]");
}

#[test]
fn each_field_is_sorted_by_itself() {
    let x = json(r#"[{"x": 2, "y": [1]}, {"x": 1, "y": [3, 2]}]"#);
    expect(&x, |x| x.sort(-1), "{x: int64, y: var * int64}", r#"[{"x": 1, "y": [1]}, {"x": 2, "y": [2, 3]}]"#);
}

#[test]
fn strings_sort_by_their_bytes_on_the_device() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut word = || {
        let prefix = "shared-".repeat(random.usize(..5));
        (0..random.usize(..3)).fold(prefix, |word, _| word + ["a", "\0", "é"][random.usize(..3)])
    };
    let mut lists: Vec<Vec<String>> = (0..4).map(|list| (0..list * 5).map(|_| word()).collect()).collect();
    let x = json(&serde_json::to_string(&lists).unwrap());
    let mut all = lists.concat();
    all.sort_by(|a, b| b.cmp(a));
    lists.iter_mut().for_each(|list| list.sort());

    for device in test_devices() {
        let x = x.to_device(&device);
        let (inner, whole) = (x.sort(1), x.flatten(1).sort(Sort::axis(0).ascending(false)));
        assert_eq!(inner.explain()?.fallbacks(), 0, "on {device}");
        assert_eq!(serde_json::from_str::<Vec<Vec<String>>>(&inner.to_json()?).unwrap(), lists, "on {device}");
        assert_eq!(serde_json::from_str::<Vec<String>>(&whole.to_json()?).unwrap(), all, "on {device}");
    }
    expect(&json(r#"["b", null, "a", "b"]"#), |x| x.argsort(0), "int64", "[2, 0, 3, 1]");
    Ok(())
}

#[test]
fn what_has_no_order_is_refused() {
    let ragged = json(r#"[{"x": 1, "y": [2]}]"#);
    for (result, message) in [
        (json(r#"[{"re": 1, "im": 2}]"#).sort(0), "sort: complex128 has no order"),
        (ragged.argsort(-1), "argsort: records have no order"),
        (ragged.sort(0), "sort: axis 0 is ambiguous for items that are 1 to 2 deep"),
        (json(r#"[[], [1, "a"]]"#).sort(1), "sort: the members of union[int64, string] have no common order"),
        (Array::from(vec![1]).sort(Axis::All), "sort: needs one axis"),
        (Array::from(vec![1]).sort(1), "sort: axis 1 is out of range"),
    ] {
        assert!(failure(&result).starts_with(message), "{}", failure(&result));
    }
}
