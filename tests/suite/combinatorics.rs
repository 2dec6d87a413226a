use gawky::{Array, Cartesian, Combinations, ErrorKind, Result, argcartesian, cartesian};

use crate::support::{assert_fails, assert_gives, failure, test_devices};

/// Each tuple as one number, with a digit for each item.
fn digits(tuples: Array) -> Array {
    let fields = tuples.unzip_all().expect("the tuples are valid");
    fields.into_iter().reduce(|number, digit| number * 10 + digit).expect("there is a field")
}

#[test]
fn lists_that_are_too_short_have_no_combinations() {
    let input = ["[[1, 2], [], [1, 10, 100, 1000], [5]]"];
    let sums = |[x]: [Array; 1]| {
        let [a, b, c] = x.combinations(3).unzip();
        a + b + c
    };
    assert_gives(input, sums, "[[], [], [111, 1011, 1101, 1110], []]", "4 * var * int64");
    assert_gives(input, |x| sums(x).min(1), "[null, null, 111, null]", "4 * ?int64");
}

#[test]
fn combinations_may_repeat_items_and_work_on_any_axis() {
    let triples = Combinations::of(3).replacement(true);
    let expected = "[[111, 112, 122, 222], [], [333]]";
    assert_gives(["[[1, 2], [], [3]]"], |[x]| digits(x.combinations(triples.clone())), expected, "3 * var * int64");
    assert_gives(["[1, 2, 3]"], |[x]| digits(x.combinations(Combinations::of(2).axis(0))), "[12, 13, 23]", "3 * int64");
    assert_gives(["[[7, 8, 9]]"], |[x]| digits(x.to_regular(1).argcombinations(2)), "[[1, 2, 12]]", "1 * 3 * int64");
}

#[test]
fn records_above_combinations_keep_their_field_names() {
    let pairs = |[x]: [Array; 1]| x.combinations(Combinations::of(2).fields(["a", "b"]).with_name("Pair"));
    let (values, r#type) = (r#"[{"x": [{"a": 1, "b": 2}]}]"#, "1 * {x: var * Pair[a: int64, b: int64]}");
    assert_gives([r#"[{"x": [1, 2]}]"#], pairs, values, r#type);
}

#[test]
fn too_many_tuples_are_an_error_and_never_a_wrapped_count() -> Result<()> {
    for device in test_devices() {
        let x = Array::from(vec![0u8; 100_002]).unflatten(Array::from(vec![2, 100_000]), 0).to_device(&device);
        for tuples in [x.combinations(2), x.combinations(5), cartesian([&x, &x], 1), cartesian([&x; 5], 1)] {
            let error = failure(&tuples.num(1));
            assert!(
                error.contains("the list at [1] gives more tuples than the limit of 2147483647"),
                "on {device}: {error}"
            );
        }
        // A product that is empty in the end is not too large on the way.
        assert_eq!(cartesian([&x, &x, &x.slice(gawky::s![.., ..0])], 1).num(1).to_vec::<i64>()?, [0, 0], "on {device}");
    }
    let regular = Array::from(vec![0u8; 100_000]).unflatten(100_000, 0);
    assert_eq!(regular.combinations(2).eval().unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}

#[test]
fn a_product_is_flat_or_nested_where_asked() {
    let inputs = ["[[1, 2], [3]]", "[[4, 5], []]", "[[6, 7], [8]]"];
    let gives = |options: Cartesian, values, r#type| {
        assert_gives(inputs, |x| digits(cartesian(x, options.clone())), values, r#type)
    };
    gives(Cartesian::axis(1), "[[146, 147, 156, 157, 246, 247, 256, 257], []]", "2 * var * int64");
    let grouped = "[[[146, 147, 156, 157], [246, 247, 256, 257]], [[]]]";
    gives(Cartesian::axis(1).nested_after([0]), grouped, "2 * var * var * int64");
    let nested = "[[[[146, 147], [156, 157]], [[246, 247], [256, 257]]], [[]]]";
    gives(Cartesian::axis(-1).nested(true), nested, "2 * var * var * var * int64");
}

#[test]
fn a_product_broadcasts_outer_axes_and_works_on_axis_0() {
    let inputs = ["[[[1, 2], [3]], null]", "[[[4], [5, 6]], []]"];
    assert_gives(inputs, |x| digits(cartesian(x, 2)), "[[[14, 24], [35, 36]], null]", "2 * option[var * var * int64]");
    let table = |x| digits(argcartesian(x, Cartesian::axis(0).nested(true)));
    assert_gives(["[7, 7]", "[7, 7, 7]"], table, "[[0, 1, 2], [10, 11, 12]]", "2 * 3 * int64");
}

#[test]
fn a_missing_list_is_missing_if_it_begins_a_level_and_otherwise_empty() {
    let inputs = ["[[1], null, [2]]", "[null, [1], [3]]"];
    assert_gives(inputs, |x| digits(cartesian(x, 1)), "[[], null, [23]]", "3 * option[var * int64]");
    let nested = |x| digits(cartesian(x, Cartesian::axis(1).nested(true)));
    assert_gives(inputs, nested, "[[null], null, [[23]]]", "3 * option[var * option[var * int64]]");
}

#[test]
fn bad_options_are_refused() {
    let x = ["[[1, 2]]"];
    assert_fails(x, |[x]| x.combinations(0), "combinations: a combination has at least 1 item, not 0");
    assert_fails(x, |[x]| x.combinations(usize::MAX), "combinations: a tuple has at most 1000 items");
    assert_fails(x, |[x]| x.combinations(Combinations::of(2).fields(["a"])), "combinations: there are 1 names for 2");
    assert_fails(
        x,
        |[x]| cartesian([&x, &x], Cartesian::axis(1).fields(["a", "a"])),
        "cartesian: two fields are named",
    );
    assert_fails(x, |[x]| cartesian([&x, &x], 2), "cartesian: axis 2 is out of range");
    assert_fails(x, |[x]| cartesian([&x, &x], Cartesian::axis(1).nested_after([1])), "cartesian: of 2 arrays, none");
    assert_fails([], |none| cartesian(none, 1), "cartesian: needs at least one array");
    assert_fails([r#"["ab"]"#], |[x]| x.combinations(2), "combinations: axis 1 is inside strings");
}
