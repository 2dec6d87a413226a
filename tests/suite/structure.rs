use gawky::{Array, Axis, Padding, Result, s};

use crate::support::{assert_fails, assert_gives};

const HOLES: &str = "[[[1, null], null, []], null, [[2]]]";

#[test]
fn num_counts_through_records() {
    let input = [r#"[[{"y": [1]}, {"y": [1, 2]}], [], [{"y": [1, 2, 3, 4]}]]"#];
    assert_gives(input, |[x]| x.num(1), "[2, 0, 1]", "3 * int64");
    assert_gives(input, |[x]| x.field("y").num(2), "[[1, 2], [], [4]]", "3 * var * int64");
    assert_fails(input, |[x]| x.num(3), "num: axis 3 is out of range for items that are 3 deep");
}

#[test]
fn a_slice_has_only_its_own_items() {
    let input = ["[[9, 8, 7, 6], [3, 1, 2], [], [5, 4], [0]]"];
    assert_gives(input, |[x]| x.slice(1..4).flatten(1), "[3, 1, 2, 5, 4]", "5 * int64");
    assert_gives(input, |[x]| x.slice(1..4).sort(1), "[[1, 2, 3], [], [4, 5]]", "3 * var * int64");
    assert_gives(input, |[x]| x.slice(s![..2, 1..3]).to_regular(1), "[[8, 7], [1, 2]]", "2 * 2 * int64");
}

#[test]
fn flatten_drops_missing_lists_and_keeps_missing_numbers() {
    assert_gives([HOLES], |[x]| x.flatten(-1), "[[1, null], null, [2]]", "3 * option[var * ?int64]");
    assert_gives([HOLES], |[x]| x.flatten(1), "[[1, null], null, [], [2]]", "4 * option[var * ?int64]");
    assert_gives([HOLES], |[x]| x.flatten(Axis::All), "[1, 2]", "2 * int64");
    assert_gives([HOLES], |[x]| x.ravel(), "[1, null, 2]", "3 * ?int64");
}

#[test]
fn flattening_everything_goes_field_by_field_but_keeps_a_union_in_order() {
    assert_gives([r#"[{"x": 1, "y": [2.5]}, {"x": 3, "y": []}]"#], |[x]| x.ravel(), "[1.0, 3.0, 2.5]", "3 * float64");
    assert_gives([r#"[1, [2, 3], {"x": 4, "y": 5}, 6]"#], |[x]| x.ravel(), "[1, 2, 3, 4, 5, 6]", "6 * int64");
    assert_fails([r#"[{"x": [1]}]"#], |[x]| x.flatten(1), "flatten: records cannot be flattened at axis 1");
}

#[test]
fn flattening_packed_lists_computes_nothing() -> Result<()> {
    assert_eq!(Array::from_json("[[[1], [2, 3]], []]")?.flatten(1).flatten(1).explain()?.stages(), 0);
    Ok(())
}

#[test]
fn unflatten_groups_items_at_any_axis() {
    let optional = "3 * option[var * int64]";
    assert_gives(["[1, 2, 3]", "[2, null, 1]"], |[x, n]| x.unflatten(n, 0), "[[1, 2], null, [3]]", optional);
    let (inputs, grouped) = (["[[1, 2], [], [3]]", "[0, 2, 0, 1, 0]"], "[[[], [1, 2], []], [], [[3], []]]");
    assert_gives(inputs, |[x, n]| x.unflatten(n, 1), grouped, "3 * var * var * int64");
    assert_gives(["[[1, 2, 3, 4], []]"], |[x]| x.unflatten(2, 1), "[[[1, 2], [3, 4]], []]", "2 * var * 2 * int64");
}

#[test]
fn counts_that_do_not_fit_are_refused() {
    let refuses = |counts, axis: i32, message: &str| {
        assert_fails(["[[1, 2], [3]]", counts], |[x, n]| x.unflatten(n, axis), &format!("unflatten: {message}"));
    };
    refuses("[1, 2147483647, 2147483647]", 0, "the counts add up to 4294967295, and there are 2 elements");
    refuses("[3, -1]", 0, "the count at [1] is -1");
    refuses("[4294967298]", 0, "the count at [0] is 4294967298");
    refuses("[1, 2]", 1, "the count 2 at [1] runs past the end of a list");
    refuses("[2]", 1, "the counts add up to 2, and there are 3 elements");
    refuses("[1.5]", 0, "the counts must be integers, not float64");
    assert_fails(["[[1, 2], [3]]"], |[x]| x.unflatten(2, 1), "unflatten: the list at [1] has 1 elements");
}

#[test]
fn places_firsts_and_singletons_keep_missing_lists() {
    let input = ["[[7, null], null, []]"];
    assert_gives(input, |[x]| x.local_index(1), "[[0, 1], null, []]", "3 * option[var * int64]");
    assert_gives(input, |[x]| x.firsts(1), "[7, null, null]", "3 * ?int64");
    assert_gives(input, |[x]| x.singletons(1), "[[[7], []], null, []]", "3 * option[var * var * int64]");
    assert_gives(input, |[x]| x.is_none(1), "[[false, true], null, []]", "3 * option[var * bool]");
    assert_gives(["[[], []]"], |[x]| x.firsts(1), "[null, null]", "2 * ?unknown");
}

#[test]
fn a_negative_axis_counts_from_the_leaves_of_each_field() {
    let (input, places) =
        (r#"[[{"x": 7, "y": [7]}], [{"x": 7, "y": []}]]"#, r#"[[{"x": 0, "y": [0]}], [{"x": 0, "y": []}]]"#);
    assert_gives([input], |[x]| x.local_index(-1), places, "2 * var * {x: int64, y: var * int64}");
}

#[test]
fn drop_none_drops_on_its_axis_alone() {
    assert_gives([HOLES], |[x]| x.drop_none(Axis::All), "[[[1], []], [[2]]]", "2 * var * var * int64");
    assert_gives(["[[[1, null]]]"], |[x]| x.drop_none(1), "[[[1, null]]]", "1 * var * var * ?int64");
    assert_gives([r#"[1, null, "a"]"#], |[x]| x.drop_none(0), r#"[1, "a"]"#, "2 * union[int64, string]");
    let records = r#"[[{"x": null}, {"x": 1}]]"#;
    assert_gives([records], |[x]| x.drop_none(1), records, "1 * var * {x: ?int64}");
}

#[test]
fn padding_gives_an_option_type_even_if_it_adds_nothing() {
    assert_gives(["[[1, 2], [3]]"], |[x]| x.pad_none(1), "[[1, 2], [3]]", "2 * var * ?int64");
    assert_gives(["[1]"], |[x]| x.pad_none(Padding::to(3).axis(0)), "[1, null, null]", "3 * ?int64");
    let clipped = |[x]: [Array; 1]| x.pad_none(Padding::to(2).clip(true));
    assert_gives(["[[1, 2, 3], null, []]"], clipped, "[[1, 2], null, [null, null]]", "3 * option[2 * ?int64]");
    assert_fails(["[[1]]"], |[x]| x.pad_none(1i64 << 31), "pad_none: a list would have 2147483648 elements");
}

#[test]
fn runs_end_with_their_lists() {
    let input = "[[1, 1], [1, null, null, 2], null, []]";
    assert_gives([input], |[x]| x.run_lengths(), "[[2], [1, 2, 1], null, []]", "4 * option[var * int64]");
    assert_gives([r#"["a", "a", "ab", "ac", "", ""]"#], |[x]| x.run_lengths(), "[2, 1, 1, 2]", "4 * int64");
    assert_gives(["[]"], |[x]| x.run_lengths(), "[]", "0 * int64");
}

#[test]
fn only_lists_that_are_there_decide_a_regular_size() {
    let input = ["[[1, 2], [3], [4, 5]]"];
    let pairs = |[x]: [Array; 1]| x.mask(x.num(1).eq(2)).to_regular(Axis::All);
    assert_gives(input, pairs, "[[1, 2], null, [4, 5]]", "3 * option[2 * int64]");
    assert_gives(input, |x| pairs(x).from_regular(1), "[[1, 2], null, [4, 5]]", "3 * option[var * int64]");
    assert_fails(input, |[x]| x.to_regular(1), "to_regular: the lists have from 1 to 2 elements");
}

#[test]
fn a_sum_of_counts_compares_as_int64_with_any_number() {
    let inputs = ["[[1, 2], [], [3]]", "[[4], [], [5]]"];
    let expectations = [
        (-1i64, "[false, false, false]"),
        (0, "[false, true, false]"),
        (2, "[false, true, true]"),
        (1 << 31, "[true, true, true]"),
        ((1 << 32) + 2, "[true, true, true]"),
    ];
    for (most, expected) in expectations {
        assert_gives(inputs, |[a, b]| (a.num(1) + b.num(1)).le(most), expected, "3 * bool");
    }
}

#[test]
fn unflattening_by_the_original_counts_takes_no_stage() {
    let doubled = |[x]: [Array; 1]| (x.flatten(1) * 2).unflatten(x.num(1), 0);
    assert_gives(["[[1, 2], [], [3]]"], doubled, "[[2, 4], [], [6]]", "3 * var * int64");
    let x = Array::from_json("[[1, 2], [], [3]]").unwrap();
    assert_eq!(doubled([x]).explain().unwrap().stages(), 1);
}

#[test]
fn the_first_two_of_sorted_and_padded_lists_are_picked_where_they_lie() {
    let gap = |[x, y]: [Array; 2]| {
        let padded = y.slice(x.argsort(1)).pad_none(2);
        padded.slice(gawky::s![.., 1]) - padded.slice(gawky::s![.., 0])
    };
    let inputs = ["[[3, 1, 2], [5], [], [9, 8]]", "[[10, 20, 40], [1], [], [7, 4]]"];
    assert_gives(inputs, gap, "[20, null, null, 3]", "4 * ?int64");
}
