use gawky::{Array, Bins, ErrorKind, Histogram, P4, Result, zip};
use serde_json::json;

use crate::support::{failure, test_devices};

#[test]
fn float32_values_on_an_edge_fall_in_the_bin_above() -> Result<()> {
    for device in test_devices() {
        let values = vec![-0.0f32, 58.0, 58.0f32.next_down(), 114.0, 116.0, 200.0, -1e-30, f32::NAN, f32::INFINITY];
        let counts =
            Array::from(values).to_device(&device).histogram(Bins::regular(100, 0.0, 200.0)).to_vec::<i64>()?;
        let filled: Vec<_> = counts.into_iter().enumerate().filter(|(_, count)| *count > 0).collect();
        assert_eq!(filled, [(0, 1), (1, 1), (29, 1), (30, 1), (58, 1), (59, 1), (101, 3)], "on {device}");
    }
    Ok(())
}

#[test]
fn histograms_of_one_array_are_filled_in_one_pass() -> Result<()> {
    for device in test_devices() {
        let x = Array::from_json("[[1, null, 3], null, [2, 9]]")?.to_device(&device);
        let both = zip([&x, &x.sum(1)].map(|values| values.histogram(Bins::regular(2, 0.0, 6.0))));
        assert_eq!(both.to_json()?, r#"[{"0":0,"1":0},{"0":2,"1":0},{"0":1,"1":1},{"0":1,"1":1}]"#, "on {device}");

        let flat = Array::from(vec![1.0f32, 2.0]).to_device(&device);
        let both = zip([&flat, &flat.square()].map(|values| values.histogram(Bins::regular(2, 0.0, 6.0))));
        assert_eq!(both.explain()?.stages(), 1, "on {device}");
    }
    Ok(())
}

#[test]
fn impossible_bins_are_refused() {
    for bins in [Bins::regular(0, 0.0, 1.0), Bins::regular(5, 1.0, 1.0), Bins::regular(5, 0.0, f64::NAN)] {
        assert_eq!(Array::from(vec![1.0]).histogram(bins).check().unwrap_err().kind(), ErrorKind::Value);
    }
}

#[test]
fn a_sum_of_four_vectors_has_the_textbook_coordinates() -> Result<()> {
    for device in test_devices() {
        let particles = |json| Ok(P4::of(Array::from_json(json)?.to_device(&device)));
        let a = particles(r#"[{"pt": 30.0, "eta": 1.0, "phi": 3.0, "mass": 5.0}]"#)?;
        let b = particles(r#"[{"px": -10.0, "py": -20.0, "pz": 5.0, "energy": 25.0}]"#)?;
        let sum = &a + &b;

        let (x, y, z) = (30.0 * 3f64.cos() - 10.0, 30.0 * 3f64.sin() - 20.0, 30.0 * 1f64.sinh() + 5.0);
        let energy = (30.0 * 1f64.cosh()).hypot(5.0) + 25.0;
        let across_pi = 3.0 - (-20f64).atan2(-10.0) - std::f64::consts::TAU;
        for (got, expected) in [
            (sum.pt(), x.hypot(y)),
            (sum.phi(), y.atan2(x)),
            (sum.eta(), (z / x.hypot(y)).asinh()),
            (sum.mass(), (energy * energy - x * x - y * y - z * z).sqrt()),
            (a.delta_phi(&b), across_pi),
            (a.delta_r(&b), across_pi.hypot(1.0 - (5.0 / 500f64.sqrt()).asinh())),
        ] {
            assert!((got.to_vec::<f64>()?[0] - expected).abs() < 1e-11, "on {device}: {got} is not {expected}");
        }
    }
    Ok(())
}

#[test]
fn a_missing_coordinate_fails_only_what_needs_it() -> Result<()> {
    let massless = P4::of(&Array::from_json(r#"[{"pt": 2.0, "eta": 0.0, "phi": 0.0}]"#)?);
    assert_eq!(massless.px().to_json()?, "[2.0]");
    assert!(failure(&massless.energy()).contains(r#"no field "mass""#));
    Ok(())
}

#[test]
fn weighted_histograms_of_two_axes_agree_with_a_plain_loop() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(3);
    let edges = [-1.0, 0.1, 0.5, 2.0];
    let point = |rng: &mut fastrand::Rng| (rng.u32(..6) > 0).then(|| f64::from(rng.i32(-15..25)) / 10.0);
    let events: Vec<(Vec<Option<f64>>, f64)> =
        (0..50).map(|_| ((0..rng.usize(..5)).map(|_| point(rng)).collect(), f64::from(rng.i32(-2..6)))).collect();
    let (mut sums, mut squares) = ([[0.0; 4]; 5], [[0.0; 4]; 5]);
    for (x, weight) in events.iter().flat_map(|(list, weight)| list.iter().flatten().map(move |x| (*x, *weight))) {
        let (row, column) =
            (edges.partition_point(|&edge| edge <= x), ((weight / 2.0).floor() + 1.0).clamp(0.0, 3.0) as usize);
        sums[row][column] += weight;
        squares[row][column] += weight * weight;
    }
    for device in test_devices() {
        let (lists, weights): (Vec<_>, Vec<_>) = events.iter().cloned().unzip();
        let (x, weights) = (Array::from_json(&json!(lists).to_string())?.to_device(&device), Array::from(weights));
        let histogram =
            Histogram::weighted([(&x, Bins::variable(edges)), (&weights, Bins::regular(2, 0.0, 4.0))], &weights)
                .eval()?;
        assert_eq!(histogram.values().to_json()?, json!(sums).to_string(), "on {device}");
        assert_eq!(histogram.variances().to_json()?, json!(squares).to_string(), "on {device}");
    }
    Ok(())
}

#[test]
fn a_weighted_histogram_has_a_gradient() -> Result<()> {
    for device in test_devices() {
        let x = Array::from_json("[[0.5, 0.7, 1.5], [], [0.1]]")?.to_device(&device);
        let first_bin = |w: &Array| Histogram::weighted([(&x, Bins::regular(2, 0.0, 2.0))], w).values().slice(1);
        assert_eq!(
            gawky::grad(first_bin, &Array::from(vec![1.0, 1.0, 1.0])).to_json()?,
            "[2.0,0.0,1.0]",
            "on {device}"
        );
    }
    Ok(())
}

#[test]
fn only_histograms_with_the_same_bins_add() {
    let of = |high| Histogram::of([(Array::from(vec![1.0]), Bins::regular(2, 0.0, high))]);
    assert_eq!((of(4.0) + of(4.0)).values().to_string(), "[0, 2, 0, 0]");
    assert!(failure(&(of(4.0) + of(5.0)).values()).contains("different bins"));
}

#[test]
fn labels_stay_text_in_plots() -> Result<()> {
    let axis = || (Array::from(vec![1.0, 3.0, 3.0]), Bins::regular(2, 0.0, 4.0).label("<script>&\x1b[2J"));
    for histogram in [Histogram::of([axis()]), Histogram::of([axis(), axis()])] {
        assert!(histogram.to_svg()?.contains(">&lt;script&gt;&amp;\\u{1b}[2J</text>"));
        assert!(histogram.to_text()?.contains("<script>&\\u{1b}[2J"));
    }
    Ok(())
}

#[test]
fn a_sum_of_four_vectors_becomes_records_and_has_a_rapidity() -> Result<()> {
    for device in test_devices() {
        let text = r#"[[{"px": 3, "py": 0, "pz": 1, "energy": 5}, {"px": 0, "py": 4, "pz": 2, "energy": 8}], null]"#;
        let total = P4::of(Array::from_json(text)?.to_device(&device)).sum(1).to_array();
        assert_eq!(total.is_none(0).to_vec::<bool>()?, [false, true]);
        let total = P4::of(total.drop_none(0));
        let found = [total.pt(), total.mass(), total.rapidity()].map(|value| value.to_vec::<f64>().unwrap()[0]);
        let expected = [5.0, 135f64.sqrt(), 0.5 * (16.0f64 / 10.0).ln()];
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?} on {device}");
    }
    Ok(())
}
