use gawky::{Array, Bins, ErrorKind, Histogram, P4, Random, Result, zip};
use serde_json::json;

use crate::support::{assert_fails, assert_gives, failure, test_devices};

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

    let named = |names: [&str; 2]| {
        Histogram::of(names.map(|name| (Array::from(vec![1.0]), Bins::regular(2, 0.0, 4.0).name(name))))
    };
    assert!(failure(&(named(["x", "y"]) + named(["y", "x"])).values()).contains("different places"));
    assert!((named(["x", "y"]) + named(["x", "z"])).values().eval().is_ok());
}

#[test]
fn edges_between_whole_numbers_are_the_nearest_floats() -> Result<()> {
    let decimals: Vec<f64> = (-10..=10).map(|tenths| f64::from(tenths) / 10.0).collect();
    assert_eq!(Bins::regular(20, -1.0, 1.0).edges()?, decimals);
    Ok(())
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

#[test]
fn a_value_on_a_reported_edge_is_in_the_bin_that_it_starts() -> Result<()> {
    for device in test_devices() {
        for bins in [Bins::regular(100, 0.0, 1.0), Bins::regular(49, -147.0, 147.0), Bins::regular(7, 0.1, 0.8)] {
            let edges = bins.edges()?;
            let values: Vec<f64> = edges.iter().flat_map(|&edge| [edge - 1e-13, edge]).collect();
            let counts = Array::from(values).to_device(&device).histogram(bins).to_vec::<i64>()?;
            assert_eq!(counts, [vec![1], vec![2; edges.len() - 1], vec![1]].concat(), "on {device}");
        }
    }
    Ok(())
}

#[test]
fn float32_weights_are_summed_in_float64() -> Result<()> {
    for device in test_devices() {
        let weights = Array::from(vec![16_777_216f32, 1.0]).to_device(&device);
        let histogram = Histogram::weighted([(&weights, Bins::regular(1, 0.0, 1e9))], &weights);
        assert_eq!(histogram.values().to_vec::<f64>()?[1], 16_777_217.0, "on {device}");
        assert_eq!(histogram.variances().to_vec::<f64>()?[1], 2f64.powi(48) + 1.0, "on {device}");
    }
    Ok(())
}

#[test]
fn growing_histograms_add_by_category_and_survive_their_json() -> Result<()> {
    for device in test_devices() {
        let of = |names: &str| {
            let names = crate::support::json(names, &device);
            Histogram::of([(names.clone(), Bins::growing().name("name")), (names.str().length(), Bins::integer(1, 3))])
        };
        let total = Histogram::from_uhi(&(of(r#"["b", "aa", null]"#) + of(r#"[["c", "b"], []]"#)).to_uhi()?)?;
        assert_eq!(total.axes()[0], Bins::categories(["aa", "b", "c"]).growth(true).name("name"));
        assert_eq!(total.slice(1, ..1).values().to_json()?, "[[0,0,1],[0,2,0],[0,1,0]]", "on {device}");
        assert_eq!(total.pick("name", "b").sum(0, ..).values().item::<i64>()?, 2, "on {device}");
        assert!(failure(&total.pick("name", "d").values()).contains(r#"no bin for "d""#));
    }
    Ok(())
}

#[test]
fn float32_masses_do_not_cancel_at_any_eta() -> Result<()> {
    for device in test_devices() {
        let column = |values: [f32; 3]| Array::from(values.to_vec()).to_device(&device);
        // Massless, so the squared mass of a pair is 2 pt pt (cosh Δeta - cos Δphi), whatever eta is.
        let photon = |pt: f32, phi: f32| {
            P4::polar(column([pt; 3]), column([-11.0, 2.25, 9.5]), column([phi; 3]), column([0.0; 3]))
        };
        let pair = |a: f64, b: f64, angle: f64| 2.0 * a * b * (1.0 - angle.cos());
        let (a, b, c) = (photon(300.0, 0.5), photon(200.0, 0.5 + 1.0 / 512.0), photon(100.0, 1.0));
        let close = pair(300.0, 200.0, 1.0 / 512.0);
        let all = close + pair(300.0, 100.0, 0.5) + pair(200.0, 100.0, 0.5 - 1.0 / 512.0);
        let listed = gawky::concatenate([&a, &b].map(|photons| photons.to_records().singletons(0)), 1);
        for (found, expected) in [
            ((&a + &b).mass2(), close),
            (P4::of((&a + &b).to_records()).mass2(), close),
            (P4::of(listed).sum(1).mass2(), close),
            ((&a - &b).mass2(), -close),
            (a.dot(&b), close / 2.0),
            ((&a + &b + &c).mass2(), all),
        ] {
            let is_near = |&square: &f32| (f64::from(square) / expected - 1.0).abs() < 1e-3;
            assert!(found.to_vec::<f32>()?.iter().all(is_near), "on {device}: {found} is not {expected}");
        }
    }
    Ok(())
}

#[test]
fn vectors_follow_the_conventions_of_scikit_hep() -> Result<()> {
    let text = r#"[{"x": 0, "y": 0, "z": 0, "t": 0, "et": 7}, {"x": 3, "y": 0, "z": 4, "t": 3, "et": 7}]"#;
    let vectors = P4::of(Array::from_json(text)?);
    assert_eq!((vectors.mass().to_vec::<f64>()?, vectors.eta().to_vec::<f64>()?[0]), (vec![0.0, -4.0], 0.0));
    assert_eq!(vectors.et().to_json()?, "[7,7]");
    assert_eq!((&vectors * 5).et().to_vec::<f64>()?[1], 9.0);
    let plane = (vectors.to_2d() - &vectors * 2).to_records();
    assert_eq!(
        (&*plane.item_type()?.to_string(), &*plane.field("x").to_json()?),
        ("Momentum2D[x: float64, y: float64]", "[0.0,-3.0]")
    );
    assert!(failure(&P4::of(plane).eta()).contains("2 dimensions have no pz"));
    Ok(())
}

#[test]
fn philox_gives_its_published_values() -> Result<()> {
    let known: [(u64, [u32; 4], [u32; 4]); 3] = [
        (0, [0; 4], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
        (u64::MAX, [u32::MAX; 4], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
        (
            0x299f31d0_a4093822,
            [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        ),
    ];
    for device in test_devices() {
        for (seed, counter, expected) in known {
            let words =
                gawky::eval(Random::new(seed).philox(counter.map(|word| Array::from(vec![word]).to_device(&device))))?;
            let words = words.iter().map(Array::to_vec::<u32>).collect::<Result<Vec<_>>>()?;
            assert_eq!(words.concat(), expected, "on {device}");
        }
    }
    Ok(())
}

#[test]
fn keyed_random_numbers_are_the_same_on_every_device() -> Result<()> {
    let draw = |device: &gawky::Device| {
        let means = crate::support::json("[[0.5, 12.0, null], [], [3000.0, 10.0, 11.0, 12.0, 13.0]]", device);
        let random = Random::new(9).key(Array::from(vec![5, 6, 7]));
        zip([random.uniform(&means), random.poisson(&means)]).to_json()
    };
    let expected = draw(&gawky::Device::cpu())?;
    for device in test_devices() {
        assert_eq!(draw(&device)?, expected, "on {device}");
    }
    Ok(())
}

#[test]
fn a_correction_with_a_formula_in_each_bin_records_one_formula() -> Result<()> {
    let formula = |bin: i32| json!({"nodetype": "formula", "parser": "TFormula", "variables": ["pt"], "expression": format!("{bin} + sqrt(x)")});
    let data = json!({"nodetype": "binning", "input": "eta", "flow": "error", "edges": {"n": 80, "low": 0, "high": 80},
        "content": (0..80).map(formula).collect::<Vec<_>>()});
    let [pt, eta, output] = ["pt", "eta", "factor"].map(|name| json!({"name": name, "type": "real"}));
    let text = json!({"schema_version": 2, "corrections": [{"name": "jec", "inputs": [eta, pt], "output": output, "data": data}]});
    let set = gawky::CorrectionSet::from_json(&text.to_string())?;
    let jec = set.get("jec")?;
    assert_gives(
        ["[[0.5, 79.0], null, [3.0]]", "[4, 0, 9]"],
        |inputs| jec.evaluate(inputs),
        "[[2.0,81.0],null,[6.0]]",
        "3 * option[var * float64]",
    );
    assert_fails(
        ["[[0.5], [1.0, -2.0]]"],
        |[eta]| jec.evaluate((eta, 1)),
        r#"evaluate: in the correction "jec", "eta" at [1, 1] is below"#,
    );
    let x = Array::from(vec![1.0]);
    assert_eq!(
        jec.evaluate([&x, &x]).explain()?.sources().collect::<String>().to_lowercase().matches("sqrt").count(),
        1
    );
    Ok(())
}
