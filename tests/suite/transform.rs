//! What other array libraries are built on: `transform`, questions about types, and lazy buffers.

use std::sync::{Arc, Mutex};

use gawky::{Array, BufferOptions, ItemKind, Result, Zip, transform, zip};

use crate::support::{assert_fails, assert_gives, json, test_devices};

/// Calls `change` on the arrays beneath all lists, options and unions.
fn at_leaves<const N: usize>(arrays: [Array; N], change: impl Fn(&[Array]) -> Array) -> Array {
    let is_leaf = |items: &Array| matches!(items.item_kind(), Ok(ItemKind::Number | ItemKind::Record | ItemKind::Text));
    transform(arrays, |items| items.iter().all(is_leaf).then(|| vec![change(items)])).unwrap().remove(0)
}

#[test]
fn a_transform_sees_flat_arrays_of_the_items_that_are_there() {
    let numbered = |arrays| at_leaves(arrays, |items| items[0].field("x") * 100 + &items[1] + items[1].local_index(0));
    let points = r#"[[{"x": 1}, null, {"x": 2}], null, [{"x": 3}]]"#;
    assert_gives([points, "[10, 20, 30]"], numbered, "[[110, null, 211], null, [332]]", "3 * option[var * ?int64]");
}

#[test]
fn a_transform_visits_each_member_of_a_union() {
    let size = |items: &[Array]| if items[0].has_field("x").unwrap() { items[0].field("x") } else { -&items[0] };
    assert_gives([r#"[[1, {"x": 2}], [3]]"#], |arrays| at_leaves(arrays, size), "[[-1, 2], [-3]]", "2 * var * int64");
}

#[test]
fn a_result_from_elsewhere_is_put_in_place_if_its_length_fits() {
    let replaced = |[lists, flat]: [Array; 2]| at_leaves([lists], |_| flat.clone());
    assert_gives(["[[1, 2], [], [3]]", "[7, 8, 9]"], replaced, "[[7, 8], [], [9]]", "3 * var * int64");
    let filtered = |[lists, flat]: [Array; 2]| replaced([lists.slice(lists.gt(1)), flat]);
    assert_fails(["[[1, 2], [], [3]]", "[7, 8, 9]"], filtered, "transform: the arrays have different lengths: 2 and 3");
}

#[test]
fn a_transform_keeps_the_checks_of_what_it_recorded() {
    let looked_up = |[lists, table]: [Array; 2]| at_leaves([lists], |items| table.take(&items[0]));
    assert_fails(["[[0], [5]]", "[7, 8]"], looked_up, "transform: index 5 is out of range");
}

#[test]
fn items_are_repeated() {
    let repeat = |[items, counts]: [Array; 2]| items.repeat(counts);
    assert_gives(["[[1], null, []]", "[2, 1, 0]"], repeat, "[[1], [1], null]", "3 * option[var * int64]");
    assert_gives(["[1, 2]"], |[items]| items.repeat(2), "[1, 1, 2, 2]", "4 * int64");
    assert_gives(
        ["[1, 2]", "[null, 2, 1]"],
        |[items, counts]| items.repeat(counts.slice(1..)),
        "[1, 1, 2]",
        "3 * int64",
    );
    assert_fails(["[1, 2]", "[1, null]"], repeat, "repeat: the count at [1] is missing");
    assert_fails(["[1, 2]", "[1, -1]"], repeat, "repeat: the count at [1] is -1");
}

#[test]
fn a_union_has_a_name_or_a_field_only_if_every_member_has() -> Result<()> {
    let named = |name: &str, field: &str| {
        zip(Zip::new([("x", vec![1]), (field, vec![2])].map(|(key, values)| (key, Array::from(values))))
            .with_name(name))
    };
    let (same, mixed) = (["A", "A"], ["A", "B"]);
    for ([first, second], expected) in [(same, Some(r#""A""#)), (mixed, None)] {
        let both = gawky::concatenate([named(first, "y"), named(second, "z")], 0);
        assert_eq!((both.item_kind()?, both.has_named_type()?), (ItemKind::Union, true));
        assert_eq!(both.outermost_parameter(&["__list__", "__record__"])?.as_deref(), expected);
        assert_eq!((both.has_field("x")?, both.has_field("y")?), (true, false));
    }
    Ok(())
}

#[test]
fn a_lazy_buffer_reads_only_what_it_needs() -> Result<()> {
    for device in test_devices() {
        let (form, length, buffers) = json(r#"[{"x": 1, "y": 2}, {"x": 3, "y": 4}]"#, &device).to_buffers()?;
        let log = Arc::new(Mutex::new(Vec::new()));
        let read = log.clone();
        let fetch = move |name: &str| {
            read.lock().unwrap().push(name.to_owned());
            buffers.get(name).map(<[u8]>::to_vec).ok_or("no such buffer")
        };
        let rows = Array::from_lazy_buffers(&form, &[length], fetch, &BufferOptions::new())?.to_device(&device);
        let (_, length, chosen) = rows.filter(rows.field("x").gt(1)).to_lazy_buffers()?;
        assert_eq!((length, chosen.get("node1-data")?.as_ref()), (1, &3i64.to_le_bytes()[..]));
        assert_eq!(*log.lock().unwrap(), ["node1-data"]);
    }
    Ok(())
}
