use gawky::{Array, AsType, Axis, DType, Like, Result, s};

use super::{encoded, expect, json};
use crate::support::failure;

#[track_caller]
fn expect_enforced(input: &str, to: &str, values: &str) {
    expect(&json(input), |x| x.enforce_type(&to.parse().unwrap()), to, values);
}

/// The items `categories[[1, 0, 1]]`.
fn categorical(categories: &[i32]) -> Result<Array> {
    let form = r#"{"class": "IndexedArray", "index": "i32", "form_key": "i", "parameters": {"__array__": "categorical"},
                   "content": {"class": "NumpyArray", "primitive": "int32", "form_key": "x"}}"#;
    encoded(form, 3, &[("i-index", &[1, 0, 1]), ("x-data", categories)])
}

#[test]
fn casts_reach_every_number_and_no_string() {
    let x = json(r#"[{"x": [1.9, -1.9, 300.0, null], "label": "mu", "none": []}]"#);
    let values = r#"[{"x": [1, -1, 44, null], "label": "mu", "none": []}]"#;
    expect(&x, |x| x.values_astype(DType::Int8), "{x: var * ?int8, label: string, none: var * unknown}", values);
    let all = AsType::new(DType::Int8).including_unknown(true);
    expect(&x, |x| x.values_astype(all), "{x: var * ?int8, label: string, none: var * int8}", values);
    expect(&json("[1, true]"), |x| x.values_astype(DType::Float32), "float32", "[1.0, 1.0]");
}

#[test]
fn negative_floats_wrap_into_unsigned_integers() {
    let x = json("[-1.5, -0.5, -200.0, 3.5]").values_astype(DType::Float32);
    expect(&x, |x| x.values_astype(DType::UInt8), "uint8", "[255, 0, 56, 3]");
    expect(&x, |x| x.values_astype(DType::UInt32), "uint32", "[4294967295, 0, 4294967096, 3]");
    expect(&x, |x| x.values_astype(DType::UInt64), "uint64", "[18446744073709551615, 0, 18446744073709551416, 3]");
}

#[test]
fn times_round_down_to_a_new_unit() -> Result<()> {
    // The last second of 1969, both sides of 1 March 2000, and "not a time".
    let ticks = json("[-1, 951868799, 951868800, -9223372036854775808]");
    for (from, to, values) in [
        ("datetime64[s]", "datetime64[M]", "[-1, 361, 362]"),
        ("datetime64[s]", "datetime64[2h]", "[-1, 132203, 132204]"),
        ("timedelta64[s]", "timedelta64[Y]", "[-1, 30, 30]"),
    ] {
        let (from_dtype, to_dtype): (DType, DType) = (from.parse()?, to.parse()?);
        let cast = |x: &Array| x.values_astype(from_dtype).values_astype(to_dtype);
        expect(&ticks, |x| cast(x).slice(s![..3]), to, values);
        assert_eq!(cast(&ticks).isnan().to_vec::<bool>()?, [false, false, false, true]);
    }
    Ok(())
}

#[test]
fn enforcing_changes_options_lists_and_fields() {
    expect_enforced("[[1, 2], [], []]", "option[var * ?float32]", "[[1.0, 2.0], [], []]");
    expect_enforced("[[1, 2], [3, 4]]", "2 * int8", "[[1, 2], [3, 4]]");
    expect_enforced("[[], []]", "var * {x: 3 * string}", "[[], []]");
    expect_enforced("[[104, 105]]", "string", r#"["hi"]"#);
    expect_enforced("[1, 2]", "?unknown", "[null, null]");
    expect_enforced(r#"[{"x": 1, "y": 2}]"#, "P[y: bool, z: option[2 * int8]]", r#"[{"y": true, "z": null}]"#);
}

#[test]
fn enforcing_changes_unions() {
    let present = json("[1, null]").slice(s![..1]);
    expect(&present, |x| x.enforce_type(&"union[int64, string]".parse().unwrap()), "union[int64, string]", "[1]");
    expect_enforced("[1, 2]", "union[string, int64]", "[1, 2]");
    expect_enforced(r#"[1, "a"]"#, "union[string, var * bool, int64]", r#"[1, "a"]"#);
    expect_enforced(r#"[1, "a"]"#, "union[float32, string]", r#"[1.0, "a"]"#);
    expect_enforced("[1, true]", "int32", "[1, 1]");
    let to = "?string".parse().unwrap();
    expect(&json(r#"[1, "a", null]"#), |x| x.slice(s![1..]).enforce_type(&to), "?string", r#"["a", null]"#);
}

#[test]
fn enforcing_says_which_item_does_not_fit() -> Result<()> {
    for (input, to, message) in [
        ("[[1], [2, null]]", "var * int64", "the item at [1, 1] is missing, and int64 is not an option"),
        ("[[1, 2], [3]]", "2 * int64", "the item at [1] is not a list of 2"),
        (r#"[1, 2, "a"]"#, "int64", "the item at [2] is not int64"),
        (r#"[1, "a", []]"#, "union[int64, string]", "the item at [2] is var * unknown, which the new union lacks"),
        (r#"[{"x": 1}]"#, "{x: int64, y: bool}", r#"the new field "y" must be an option, not bool"#),
        ("[1]", "var * int64", "int64 cannot become var * int64"),
        ("[]", "9999999999 * int64", "a list would have 9999999999 elements"),
    ] {
        let error = failure(&json(input).enforce_type(&to.parse()?));
        assert!(error.starts_with(&format!("enforce_type: {message}")), "{error}");
    }
    Ok(())
}

#[test]
fn filling_keeps_structure_and_missing_items() -> Result<()> {
    let x = json(r#"[{"x": [1, null], "label": "mu"}]"#);
    let item = "{x: var * ?int64, label: string}";
    expect(&x, |x| x.zeros_like(None), item, r#"[{"x": [0, null], "label": ""}]"#);
    expect(&x, |x| x.full_like(2.5, None), item, r#"[{"x": [2, null], "label": "2.5"}]"#);
    expect(
        &x,
        |x| x.ones_like(DType::Bool),
        "{x: var * ?bool, label: bool}",
        r#"[{"x": [true, null], "label": true}]"#,
    );
    expect(&json("[[1, 7], []]"), |x| x.full_like(x.sum(Axis::All), None), "var * int64", "[[8, 8], []]");

    let days = Like::dtype("datetime64[D]".parse::<DType>()?);
    expect(&json("[0]"), |x| x.full_like("1970-02-01T12:00", days), "datetime64[D]", "[31]");
    assert!(failure(&x.full_like("mu", None)).starts_with(r#"full_like: "mu" is not a valid int64"#));
    assert!(failure(&x.full_like(&x, None)).starts_with("full_like: the value must be a scalar"));
    Ok(())
}

#[test]
fn names_and_parameters_are_part_of_the_type() -> Result<()> {
    let jets = json(r#"[[{"p": {"x": 1}}], null]"#).with_name("Jet").with_parameter("cone", "0.4");
    assert_eq!(jets.item_type()?.to_string(), r#"option[var * Jet[p: {x: int64}], parameters={"cone": 0.4}]"#);
    assert_eq!(jets.parameters()?, r#"{"cone":0.4}"#);
    assert_eq!(
        jets.with_parameter("cone", "null").with_name(None).item_type()?,
        jets.without_parameters().item_type()?
    );
    assert!(failure(&jets.with_parameter("cone", "0.4.")).starts_with("with_parameter: the value is not JSON"));
    let marked = json("[[300]]").with_parameter("__array__", r#""string""#);
    assert!(failure(&marked).starts_with("with_parameter: a string must be a list of char"));
    Ok(())
}

#[test]
fn categories_outlast_slicing_and_casting() -> Result<()> {
    let x = categorical(&[11, 13])?;
    assert!(x.is_categorical()? && !x.from_categorical().is_categorical()?);
    expect(&x, |x| x.slice(s![..1]).categories(), "int32", "[11, 13]");
    expect(&x, |x| x.values_astype(DType::Float32), "categorical[type=float32]", "[13.0, 11.0, 13.0]");
    expect(&x, Array::from_categorical, "int32", "[13, 11, 13]");
    assert!(failure(&json("[1]").categories()).starts_with("categories: nothing in the array is categorical"));
    Ok(())
}

#[test]
fn faults_that_are_safe_are_reported_and_others_refused() -> Result<()> {
    assert_eq!(categorical(&[11, 13])?.validity_error()?, None);
    let repeated = categorical(&[11, 11])?.validity_error()?;
    assert_eq!(repeated.as_deref(), Some("categorical[type=int32] has 2 categories, of which 1 are distinct"));

    let union =
        r#"{"class": "UnionArray", "tags": "i8", "index": "i32", "form_key": "u", "contents": ["int32", "float32"]}"#;
    let mergeable = encoded(union, 1, &[("u-tags", &[0]), ("u-index", &[0]), ("None-data", &[5])])?;
    assert_eq!(mergeable.validity_error()?.as_deref(), Some("union[int32, float32] has members that could merge"));

    for (role, message) in [("char", r#"a "char" must be a uint8"#), ("categorical", "cannot be categorical")] {
        let form =
            format!(r#"{{"class": "NumpyArray", "primitive": "int32", "parameters": {{"__array__": "{role}"}}}}"#);
        let error = encoded(&form, 1, &[("None-data", &[5])]).expect_err(role).to_string();
        assert!(error.contains(message), "{error}");
    }
    Ok(())
}
