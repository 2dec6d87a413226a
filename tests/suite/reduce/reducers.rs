use gawky::{Array, Axis, DType, ErrorKind, Reduce, Result, s};

use super::{expect, json, unmasked_lists};
use crate::support::{failure, test_devices};

#[test]
fn empty_lists_give_missing_values_or_identities() {
    let x = json("[[], [8, 3, 3], [], [4, 4], []]");
    expect(&x, |x| x.argmin(1), "?int64", "[null, 1, null, 0, null]");
    expect(&x, |x| x.max(1), "?int64", "[null, 8, null, 4, null]");
    expect(&x, |x| x.prod(1), "int64", "[1, 72, 1, 16, 1]");
    expect(&x, |x| x.sum(Reduce::axis(1).mask_identity(true)), "?int64", "[null, 14, null, 8, null]");

    let unmasked = Reduce::axis(1).mask_identity(false);
    expect(&x, |x| x.argmax(unmasked.clone()), "int64", "[-1, 0, -1, 0, -1]");
    expect(&x, |x| x.values_astype(DType::Int8).min(unmasked.clone()), "int8", "[127, 3, 127, 4, 127]");
    expect(&x, |x| x.max(unmasked.clone().initial(5)), "int64", "[5, 8, 5, 5, 5]");
    expect(&x, |x| x.ptp(unmasked.clone()), "int64", "[0, 5, 0, 0, 0]");
}

#[test]
fn booleans_of_any_length_are_reduced() {
    let m = json("[[true, false, true], [], [false, true]]");
    expect(&m, |m| !m, "var * bool", "[[false, true, false], [], [true, false]]");
    expect(&m, |m| m.sum(1), "int64", "[2, 0, 1]");
    expect(&m, |m| m.all(1), "bool", "[false, true, false]");
    expect(&m, |m| m.any(0), "bool", "[true, true, true]");
    expect(&m, |m| m.slice(s![..0]).sum(1), "int64", "[]");
}

#[test]
fn places_count_missing_items() {
    expect(&json("[null, 2, null, null, 8, 5]"), |x| x.argmax(Axis::All), "?int64", "4");
    expect(&json("[[null, null], null, [null, 9, 4]]"), |y| y.argmin(1), "?int64", "[null, null, 2]");
    expect(&json("[[1, null], null, [3]]"), |x| x.argmax(Axis::All), "?int64", "2");
    expect(&json("[[], null, [1], [0, 7]]"), |x| x.argmin(0), "?int64", "[3, 3]");
}

#[test]
fn negative_numbers_and_infinities_are_in_order() {
    let x = json(r#"[[-0.5, -7.25, 3.0], [-2.0, -1.0], ["inf", "inf"], ["-inf"]]"#);
    expect(&x, |x| x.min(1), "?float64", r#"[-7.25, -2.0, "inf", "-inf"]"#);
    expect(&x, |x| x.max(1), "?float64", r#"[3.0, -1.0, "inf", "-inf"]"#);
    expect(&x, |x| x.argmin(1), "?int64", "[1, 0, 0, 0]");
}

#[test]
fn nan_is_skipped_in_lists_but_not_in_whole_arrays() {
    let x = json(r#"[["nan", 4.0, 2.0], [4.0, "nan", 2.0], ["nan", null, 7.0, 6.0]]"#);
    expect(&x, |x| x.min(1), "?float64", "[2.0, 2.0, 6.0]");
    expect(&x, |x| x.min(Axis::All), "?float64", r#""nan""#);
    expect(&x, |x| x.nanmin(Axis::All), "?float64", "2.0");
    expect(&x, |x| x.nansum(1), "float64", "[6.0, 6.0, 13.0]");
    expect(&x, |x| x.nanargmin(1), "?int64", "[2, 2, 3]");
}

#[test]
fn nan_wins_a_place_only_if_it_comes_first() {
    let x = json(r#"[["nan", 4.0, 2.0], [4.0, "nan", 2.0], [null, "nan", 7.0]]"#);
    expect(&x, |x| x.argmin(1), "?int64", "[0, 2, 1]");
    expect(&x, |x| x.argmin(0), "?int64", "[0, 0, 0]");
    expect(&x, |x| x.argmin(Axis::All), "?int64", "0");
    expect(&x, |x| x.slice(s![1..]).argmin(Axis::All), "?int64", "2");
}

#[test]
fn outer_axes_align_lists_on_the_left() {
    let x = json("[[[1, 2], null, [3]], null, [[10], [20, null], [4], null]]");
    expect(&x, |x| x.sum(0), "var * int64", "[[11, 2], [20, 0], [7], []]");
    expect(&x, |x| x.max(0), "var * ?int64", "[[10, 2], [20, null], [4], []]");
    expect(&x, |x| x.prod(1), "option[var * int64]", "[[3, 2], null, [800, 1]]");
    expect(&x, |x| x.argmax(1), "option[var * ?int64]", "[[2, 0], null, [1, null]]");
    expect(&x, |x| x.count(Reduce::axis(-2).keepdims(true)), "option[1 * var * int64]", "[[[2, 1]], null, [[3, 0]]]");
    expect(&x, |x| x.sum(Reduce::axis(Axis::All).keepdims(true)), "1 * 1 * int64", "[[[40]]]");
}

#[test]
fn a_regular_axis_keeps_its_size_with_no_rows() {
    let x = json("[[[1, 2], [3, 4]], []]").to_regular(2);
    expect(&x, |x| x.sum(1), "2 * int64", "[[4, 6], [0, 0]]");
    expect(&x, |x| x.min(1), "2 * ?int64", "[[1, 2], [null, null]]");
}

#[test]
fn regular_columns_need_no_sort() -> Result<()> {
    let table = json("[[1, 9, 5], [4, 2, 5], [3, 8, 6]]").to_regular(1).eval()?;
    expect(&table, |x| x.argmax(0), "?int64", "[1, 0, 2]");
    expect(&table, |x| x.prod(0), "int64", "[12, 144, 150]");
    let tables = table.unflatten(json("[2, 0, 1]"), 0).eval()?;
    expect(&tables, |x| x.argmax(1), "3 * ?int64", "[[1, 0, 0], [null, null, null], [0, 0, 0]]");
    assert_eq!(tables.max(1).explain()?.stages(), 1);
    assert!(!table.max(0).explain()?.to_string().contains("argsort"));
    Ok(())
}

#[test]
fn an_option_without_a_mask_is_still_an_option() -> Result<()> {
    let rows = json("[[1, 2], [3]]").enforce_type(&"option[var * int64]".parse()?).eval()?;
    expect(&rows, |x| x.sum(1), "?int64", "[3, 3]");
    expect(&unmasked_lists()?, |x| x.sum(1), "int64", "[6, 0, 9]");
    expect(&unmasked_lists()?, |x| x.argmax(0), "?int64", "[2, 2, 0]");
    Ok(())
}

#[test]
fn sums_widen_integers_and_keep_floats() -> Result<()> {
    let x = json("[[100, 100, 100]]");
    expect(&x, |x| x.values_astype(DType::Int8).sum(1), "int64", "[300]");
    expect(&x, |x| x.values_astype(DType::UInt8).prod(1), "uint64", "[1000000]");
    expect(&x, |x| x.values_astype(DType::Float16).sum(1), "float16", "[300.0]");
    expect(&json("[[], []]"), |x| x.sum(1), "float64", "[0.0, 0.0]");
    let huge = Array::from(vec![u64::MAX - 1, 1]).unflatten(1, 0);
    expect(&huge, |x| x.sum(0), "uint64", "[18446744073709551615]");
    Ok(())
}

#[test]
fn complex_numbers_multiply_exactly_and_order_by_parts() {
    let z = json(r#"[[{"re": 1, "im": 2}, null, {"re": 3, "im": 4}, {"re": 1, "im": -1}], []]"#);
    expect(&z, |z| z.prod(1), "complex128", r#"[{"re": 5.0, "im": 15.0}, {"re": 1.0, "im": 0.0}]"#);
    expect(&z, |z| z.sum(Axis::All), "complex128", r#"{"re": 5.0, "im": 5.0}"#);
    expect(&z, |z| z.min(1), "?complex128", r#"[{"re": 1.0, "im": -1.0}, null]"#);
    expect(&z, |z| z.argmin(Axis::All), "?int64", "3");
}

#[test]
fn times_keep_their_unit() -> Result<()> {
    let (instants, spans): (DType, DType) = ("datetime64[s]".parse()?, "timedelta64[s]".parse()?);
    let x = json("[[30, 10], [], [5, -9223372036854775808]]");
    expect(&x, |x| x.values_astype(instants).max(1), "?datetime64[s]", "[30, null, 5]");
    expect(&x, |x| x.values_astype(instants).slice(s![..2]).ptp(1), "?timedelta64[s]", "[20, null]");
    expect(&x, |x| x.values_astype(spans).sum(1).isnan(), "bool", "[false, false, true]");
    expect(&x, |x| x.values_astype(instants).ptp(1).isnan(), "?bool", "[false, null, true]");
    expect(&x, |x| x.values_astype(spans).flatten(1).ptp(Reduce::axis(0).keepdims(true)).isnan(), "?bool", "[true]");
    assert!(failure(&x.values_astype(instants).sum(1)).starts_with("sum: cannot add datetime64[s]"));
    Ok(())
}

#[test]
fn a_masked_sum_is_one_stage() -> Result<()> {
    for device in test_devices() {
        let pt = json("[[10, 40, 50], [], [20]]").to_device(&device);
        let total = pt.slice(pt.gt(30)).sum(1);
        assert_eq!(total.explain()?.stages(), 1, "on {device}");
        assert_eq!(total.to_json()?, "[90,0,0]", "on {device}");
    }
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_cause() {
    let lists = json("[[1, 2], []]");
    for (result, kind, message) in [
        (lists.sum(2), ErrorKind::Axis, "sum: axis 2 is out of range for items that are 2 deep"),
        (lists.any(-3), ErrorKind::Axis, "any: axis -3 is out of range for items that are 2 deep"),
        (json(r#"[{"x": 1}]"#).max(0), ErrorKind::Type, "max: needs numbers, not {x: int64}\n  help: pick a field"),
        (json(r#"[["a"]]"#).count(1), ErrorKind::Type, "count: needs numbers, not string"),
        (json("[1, true]").sum(0), ErrorKind::Type, "sum: cannot reduce the union union[int64, bool]"),
        (lists.sum(Reduce::axis(1).ddof(1)), ErrorKind::Value, "sum: does not take the option `ddof`"),
        (lists.gt(1).ptp(1), ErrorKind::Type, "ptp: cannot subtract booleans"),
        (lists.sum(Axis::All).sum(0), ErrorKind::Type, "sum: needs an array, not one int64"),
    ] {
        let error = result.check().expect_err(message);
        assert_eq!((error.kind(), error.location().map(|at| at.file())), (kind, Some(file!())), "{error}");
        assert!(error.to_string().starts_with(message), "{error}");
    }
}
