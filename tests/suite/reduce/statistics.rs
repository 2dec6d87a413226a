use gawky::{Array, Axis, DType, Reduce, Result, zip};

use super::{expect, json};
use crate::support::{failure, test_devices};

/// Division and roots may be off in their last bits.
#[track_caller]
fn expect_near(input: &Array, operation: impl Fn(&Array) -> Array, expected: &[f64]) {
    for device in test_devices() {
        let found = operation(&input.to_device(&device)).ravel().to_vec::<f64>().unwrap();
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-12 * b.abs().max(1.0) || a.is_nan() && b.is_nan();
        assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?} on {device}");
    }
}

#[test]
fn means_skip_missing_items_at_any_axis() {
    let x = json("[[1, 2, 6], [], [5, null]]");
    expect_near(&x, |x| x.mean(1), &[3.0, f64::NAN, 5.0]);
    expect_near(&x, |x| x.mean(0), &[3.0, 2.0, 6.0]);
    expect_near(&x, |x| x.moment(2, Reduce::axis(Axis::All).keepdims(true)), &[16.5]);
    expect(&json(r#"[[1, "nan", 3], ["nan"]]"#), |x| x.nanmean(1), "?float64", "[2.0, null]");
}

#[test]
fn weights_are_broadcast() {
    let x = json("[[1, 2], [4]]");
    expect_near(&x, |x| x.mean(Reduce::axis(0).weight(json("[1, 2]"))), &[3.0, 2.0]);
    expect_near(&x, |x| x.var(Reduce::axis(1).weight(json("[[3, 1], [null]]"))), &[0.1875, f64::NAN]);
    let message = failure(&x.mean(Reduce::axis(1).weight(json("[[1], [2]]"))));
    assert!(message.starts_with("mean: "), "{message}");
}

#[test]
fn a_large_mean_costs_a_variance_no_digits() {
    let x = json("[[1000000000001, 1000000000002, 1000000000006], [1000000000003], []]");
    expect_near(&x, |x| x.var(Reduce::axis(1).ddof(1)), &[7.0, f64::NAN, f64::NAN]);
    expect_near(&x, |x| x.std(0), &[1.0, 0.0, 0.0]);
    expect_near(&x, |x| x.linear_fit(&(x * 2), Reduce::axis(Axis::All).keepdims(true)).field("slope"), &[2.0]);
}

#[test]
fn only_complete_pairs_take_part() -> Result<()> {
    let points = zip([("x", json("[[0, 1, null, 2, 9]]")), ("y", json("[[1, 3, 50, 5, null]]"))]);
    let of = |statistic: fn(&Array, Array, i32) -> Array| move |it: &Array| statistic(&it.field("x"), it.field("y"), 1);
    expect_near(&points, of(Array::corr), &[1.0]);
    expect_near(&points, of(Array::covar), &[4.0 / 3.0]);
    expect_near(&points, of(Array::linear_fit), &[1.0, 2.0, (5.0f64 / 6.0).sqrt(), 0.5f64.sqrt()]);
    assert!(of(Array::linear_fit)(&points).item_type()?.to_string().starts_with("LinearFit[intercept: float64"));
    Ok(())
}

#[test]
fn complex_numbers_and_times_have_means() -> Result<()> {
    let z = json(r#"[[{"re": 0, "im": 1}, {"re": 2, "im": 0}]]"#);
    expect(&z, |z| z.mean(1), "complex128", r#"[{"re": 1.0, "im": 0.5}]"#);
    expect_near(&z, |z| z.var(1), &[1.25]);
    let nanoseconds: DType = "timedelta64[ns]".parse()?;
    let spans = json("[[9007199254740993, 9007199254740997], [-1, -2]]").values_astype(nanoseconds);
    expect(&spans, |x| x.mean(1), "timedelta64[ns]", "[9007199254740995, -1]");
    Ok(())
}

#[test]
fn a_softmax_does_not_overflow() {
    let x = json(r#"[[1000, 1000], [], ["-inf", -2000]]"#);
    expect_near(&x, |x| x.softmax(-1), &[0.5, 0.5, 0.0, 1.0]);
    assert!(failure(&x.softmax(0)).starts_with("softmax: works only on the innermost axis"));
}
