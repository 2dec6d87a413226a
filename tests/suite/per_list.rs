//! Each operation against a plain loop, on random lists with empty and missing ones among them.

use fastrand::Rng;
use gawky::{Array, Axis, ErrorKind, Result, Side, Sort, grad, s, vjp};
use serde_json::{Value, json};

use crate::support::{assert_fails, assert_gives, test_devices};

type List = Vec<Option<i64>>;

fn present(list: &List) -> Vec<i64> {
    list.iter().flatten().copied().collect()
}

fn sorted(list: &List) -> Vec<i64> {
    let mut numbers = present(list);
    numbers.sort();
    numbers
}

fn running(list: &List, start: i64, step: fn(i64, i64) -> i64) -> Value {
    let mut total = start;
    let next = |item: &Option<i64>| {
        total = step(total, (*item)?);
        Some(total)
    };
    json!(list.iter().map(next).collect::<List>())
}

fn quantile(list: &List, q: f64) -> Value {
    let numbers = sorted(list);
    let rank = q * (numbers.len() as f64 - 1.0);
    let between =
        || numbers[rank as usize] as f64 * (1.0 - rank.fract()) + numbers[rank.ceil() as usize] as f64 * rank.fract();
    json!((!numbers.is_empty()).then(between))
}

fn groups(list: &List) -> Value {
    let group = |key| present(list).into_iter().filter(|item| item.rem_euclid(3) == key).collect::<Vec<_>>();
    json!((0..3).map(group).filter(|group| !group.is_empty()).collect::<Vec<_>>())
}

/// Writes 10, 20 and 30 to the last place, the first, and the last again.
fn overwritten(list: &List) -> Value {
    let mut list = list.clone();
    if let Some(last) = list.len().checked_sub(1) {
        (list[0], list[last]) = (Some(20), Some(30));
    }
    json!(list)
}

fn overwrite(x: &Array) -> Array {
    let step = x.slice(s![.., ..1]).pad_none(3).local_index(1);
    let step = step.slice(step.ge(0) & x.num(1).gt(0));
    x.assign(&(&step % 2 - 1), (step + 1) * 10)
}

type Case = (&'static str, fn(&Array) -> Array, fn(&List) -> Value);

const CASES: &[Case] = &[
    ("cumsum", |x| x.cumsum(1), |list| running(list, 0, |a, b| a + b)),
    ("cumprod", |x| x.cumprod(-1), |list| running(list, 1, i64::wrapping_mul)),
    ("diff", |x| x.diff(-1), |list| json!(list.windows(2).map(|pair| Some(pair[1]? - pair[0]?)).collect::<List>())),
    ("median", |x| x.median(1), |list| quantile(list, 0.5)),
    ("quantile", |x| x.values_astype(gawky::DType::Float32).quantile(0.75, 1), |list| quantile(list, 0.75)),
    ("unique", |x| x.unique(1), |list| json!(present(list).into_iter().collect::<std::collections::BTreeSet<_>>())),
    ("top_k", |x| x.top_k(2, 1), |list| json!(sorted(list).into_iter().rev().take(2).collect::<Vec<_>>())),
    ("min_by", |x| x.min_by(x.abs(), 1), |list| json!(present(list).into_iter().min_by_key(|item| item.abs()))),
    ("max_by", |x| x.max_by(x.abs(), 1), |list| json!(present(list).into_iter().min_by_key(|item| -item.abs()))),
    (
        "sort_by",
        |x| x.sort_by(x.abs(), 1),
        |list| {
            let mut list = list.clone();
            list.sort_by_key(|item| item.map_or(i64::MAX, i64::abs));
            json!(list)
        },
    ),
    ("group_by", |x| x.drop_none(1).group_by(&(x.drop_none(1) % 3), 1), groups),
    (
        "filter",
        |x| x.filter(x.gt(0)),
        |list| json!(present(list).into_iter().filter(|&item| item > 0).collect::<Vec<_>>()),
    ),
    (
        "searchsorted",
        |x| x.drop_none(1).sort(1).searchsorted(x, Side::Left),
        |list| {
            json!(
                list.iter()
                    .map(|item| item.map(|item| sorted(list).partition_point(|&x| x < item)))
                    .collect::<Vec<_>>()
            )
        },
    ),
    (
        "assign by mask",
        |x| x.assign(x.lt(0), 0),
        |list| json!(list.iter().map(|item| item.map(|item| item.max(0))).collect::<List>()),
    ),
    ("assign by index", overwrite, overwritten),
];

#[test]
fn each_agrees_with_a_plain_loop() -> Result<()> {
    let rng = &mut Rng::with_seed(8);
    let list = |rng: &mut Rng| {
        (0..[0, 1, 2, 5, 9, 30][rng.usize(..6)]).map(|_| (rng.u32(..6) > 0).then(|| rng.i64(-4..5))).collect()
    };
    let lists: Vec<Option<List>> = (0..60).map(|_| (rng.u32(..8) > 0).then(|| list(rng))).collect();
    for device in test_devices() {
        let x = Array::from_json(&json!(lists).to_string())?.to_device(&device);
        for (name, operation, plain) in CASES {
            let expected: Value = lists.iter().map(|list| list.as_ref().map_or(Value::Null, plain)).collect();
            assert_eq!(
                operation(&x).to_json()?.replace("-0.0", "0.0"),
                expected.to_string().replace("-0.0", "0.0"),
                "{name} on {device}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_flat_array_is_one_list() -> Result<()> {
    for device in test_devices() {
        let x = Array::from(vec![3.0, 1.0, 3.0, 7.0]).to_device(&device);
        for (result, expected) in [
            (x.cumsum(0), "[3.0,4.0,7.0,14.0]"),
            (x.diff(0), "[-2.0,2.0,4.0]"),
            (x.median(0), "3.0"),
            (x.unique(Axis::All), "[1.0,3.0,7.0]"),
            (x.max_by(&-&x, 0), "1.0"),
            (x.local_index(0).group_by(&x, 0), "[[1],[0,2],[3]]"),
            (x.sort(0).searchsorted(Array::from_json("[[3, 9], [], [null]]")?, Side::Right), "[[3,4],[],[null]]"),
            (x.assign(Array::from(vec![-1, 0, 3]), Array::from(vec![10.0, 20.0, 30.0])), "[20.0,1.0,3.0,30.0]"),
            (grad(|x| x.median(0), &x), "[0.5,0.0,0.5,0.0]"),
            (vjp(|x| x.cumprod(0), &x, 1.0)[1].clone(), "[26.0,75.0,24.0,9.0]"),
        ] {
            assert_eq!(result.to_json()?, expected, "on {device}");
        }
        assert_eq!(x.assign(Array::from(vec![4]), 0).eval().unwrap_err().kind(), ErrorKind::Index, "on {device}");
    }
    Ok(())
}

#[test]
fn nan_is_one_value_and_spoils_a_median() -> Result<()> {
    let x = Array::from(vec![2.0, f64::NAN, 2.0, f64::NAN]);
    assert_eq!(x.unique(0).to_string(), "[NaN, 2.0]");
    assert_eq!(x.group_by(&x, 0).to_string(), "[[NaN, NaN], [2.0, 2.0]]");
    assert!(x.median(0).item::<f64>()?.is_nan());
    Ok(())
}

#[test]
fn identities_say_where_each_element_came_from() -> Result<()> {
    for device in test_devices() {
        let a = Array::from_json("[[1, 2, 3], [], [4, 5]]")?.to_device(&device);
        let identities = a.identities().slice(s![[2, 2, 0], ..;-1]).flatten(1);
        assert_eq!(identities.to_string(), "[(2, 1), (2, 0), (2, 1), (2, 0), (0, 2), (0, 1), (0, 0)]", "on {device}");
    }
    Ok(())
}

#[test]
fn a_key_of_records_orders_by_each_field_in_turn() {
    let rows = r#"[{"k": {"s": "b", "n": 1}, "id": 0}, {"k": {"s": "a", "n": 2}, "id": 1}, {"k": null, "id": 2},
        {"k": {"s": "a", "n": null}, "id": 3}, {"k": {"s": "b", "n": 1}, "id": 4}, {"k": {"s": "a", "n": 1}, "id": 5}]"#;
    let descending = |[x]: [Array; 1]| x.sort_by(x.field("k"), Sort::axis(0).ascending(false)).field("id");
    assert_gives([rows], descending, "[0, 4, 1, 5, 3, 2]", "6 * int64");
    let groups = |axis| move |[x]: [Array; 1]| x.group_by(x.field("k"), axis).field("id");
    assert_gives([rows], groups(0), "[[5], [1], [3], [0, 4], [2]]", "5 * var * int64");
    assert_gives([&format!("[[], {rows}]")], groups(1), "[[], [[5], [1], [3], [0, 4], [2]]]", "2 * var * var * int64");
}

#[test]
fn a_key_is_refused_along_an_outer_axis() {
    let lists = ["[[2, 1], [0, 3]]"];
    assert_fails(lists, |[x]| x.sort_by(&x, 0), "sort_by: axis 0 is not the innermost");
    assert_fails(lists, |[x]| x.max_by(&x, -2), "max_by: axis -2 is not the innermost");
    assert_fails(lists, |[x]| x.group_by(&x, 0), "group_by: axis 0 is not the innermost");
    assert_fails(lists, |[x]| x.unique(0), "unique: axis 0 is not the innermost");
    assert_fails(lists, |[x]| x.top_k(1, 0), "top_k: axis 0 is not the innermost");
}

#[test]
fn a_missing_list_of_items_stays_missing_whatever_its_key() {
    let inputs = ["[[[1, 2], [3]], null, []]", "[[5, 4], [6], []]"];
    assert_gives(inputs, |[x, key]| x.max_by(key, -1), "[[1, 2], null, null]", "3 * option[var * int64]");
    let groups = "[[[[3]], [[1, 2]]], null, []]";
    assert_gives(inputs, |[x, key]| x.group_by(key, -1), groups, "3 * option[var * var * var * int64]");
}

#[test]
fn a_key_needs_an_item_for_every_item() {
    let inputs = ["[[1], [2, 3, 4]]", "[[5], [7, 6]]"];
    assert_fails(inputs, |[x, key]| x.sort_by(key, 1), "sort_by: the list at [1] has 3 elements, and its index has 2");
    assert_fails(inputs, |[x, key]| x.min_by(key, 1), "min_by: the list at [1] has 3 elements");
    assert_fails(["[1, 2, 3]", "[5, 4]"], |[x, key]| x.group_by(key, 0), "group_by: the index has 2 elements");
}

#[test]
fn a_regular_mask_filters_each_list() {
    let filtered = |[x]: [Array; 1]| x.filter(x.to_regular(1).gt(1));
    assert_gives(["[[1, 2], [null, 4]]"], filtered, "[[2], [4]]", "2 * var * ?int64");
}

#[test]
fn the_last_axis_is_the_keys_although_the_items_have_more() {
    let (lists, key) = ("[[[1, 2], [3]], []]", "[[1, 5], []]");
    assert_gives([lists, key], |[x, key]| x.max_by(&key, -1), "[[3], null]", "2 * option[var * int64]");
    assert_gives(
        [lists, key],
        |[x, key]| x.group_by(&key, -1),
        "[[[[1, 2]], [[3]]], []]",
        "2 * var * var * var * int64",
    );
    let jets = r#"[[{"pt": 1, "hits": [1, 2]}, {"pt": 5, "hits": [3]}], []]"#;
    assert_gives([jets], |[x]| x.min_by(x.field("pt"), -1).field("hits"), "[[1, 2], null]", "2 * option[var * int64]");
}

#[test]
fn numbers_are_looked_up_in_a_flat_table() {
    let (x, edges) = ("[[0.5, 2.0, null], [], [7.0]]", "[1, 2, 5]");
    assert_gives([x, edges], |[x, set]| x.isin(set), "[[false, true, null], [], [false]]", "3 * var * ?bool");
    assert_gives([x, edges], |[x, edges]| x.digitize(edges, true), "[[0, 1, null], [], [3]]", "3 * var * ?int64");
    let squares = |[x, xs]: [Array; 2]| x.interp(gawky::Interp::new(&xs, xs.square()).right(-1));
    assert_gives([x, edges], squares, "[[1.0, 4.0, null], [], [-1.0]]", "3 * var * ?float64");
    assert_fails([x, "[1, 3, 2, 4]"], |[x, edges]| x.digitize(edges, false), "digitize: the edges must increase");
}
