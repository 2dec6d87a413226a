use fastrand::Rng;
use gawky::{
    Array, Axis, Device, ErrorKind, P4, Reduce, Result, Sort, cartesian, concatenate, grad, if_else, jvp, s, ufunc,
    value_and_grad, vjp, zip,
};
use serde_json::{Value, json};

use crate::support::test_devices;

/// Each takes `var * ?float64` to the same, and is smooth almost everywhere.
const STEPS: &[fn(&Array) -> Array] = &[
    |x| x * x.sin() - 1.0 / (x.square() + 1.0),
    |x| x.slice(x.gt(-0.3)),
    |x| x.mask(x.gt(0)).sqrt(),
    |x| if_else(x.gt(0), x.log(), x.exp()),
    |x| x.slice(s![.., ..;-1]).slice(s![.., 1..]),
    |x| x.slice(s![[2, 0, 2, 1]]),
    |x| x.slice(x.num(1).gt(1) | x.local_index(0).lt(3)),
    |x| x - x.mean(1),
    |x| x * x.sum(1),
    |x| x + x.tanh().prod(1),
    |x| x + x.max(1).fill_none(0.0, 0),
    |x| x * x.min(Axis::All).fill_none(0.0, 0),
    |x| x + x.sum(0).sum(Axis::All) * x.max(0).sum(Axis::All),
    |x| x * (x.var(Axis::All) + 1.0),
    |x| x.sort(Sort::axis(1).ascending(false)) * x.local_index(1),
    |x| x.slice(x.argmin(Reduce::axis(1).keepdims(true))).from_regular(1),
    |x| concatenate([x, &x.cos()], 1),
    |x| concatenate([&(x * 2.0), x], 0),
    |x| {
        let [a, b, c] = x.slice(s![.., ..4]).combinations(3).unzip();
        a * b.arctan() - c
    },
    |x| {
        let [a, b] = cartesian([&x.slice(s![.., ..2]), x], 1).unzip();
        a.hypot(b + 0.25)
    },
    |x| {
        let p = P4::of(zip([("pt", x.exp().tanh()), ("eta", x.sin()), ("phi", x.clone()), ("mass", x.cos() + 2.0)]));
        (&p + &P4::polar(p.mass(), p.eta(), p.pt(), p.mass())).mass()
    },
];

fn nested(values: &[Vec<Option<f64>>], device: &Device) -> Result<Array> {
    Ok(Array::from_json(&json!(values).to_string())?.to_device(device))
}

fn close(got: f64, expected: f64, tolerance: f64) -> bool {
    (got - expected).abs() <= tolerance * (1.0 + expected.abs())
}

#[test]
fn gradients_of_random_programs_match_finite_differences_and_forward_mode() -> Result<()> {
    const STEP: f64 = 1e-6;
    for seed in 0..160 {
        let rng = &mut Rng::with_seed(seed);
        let mut draw =
            |row: usize, place: usize| (row != 2 || place != 1).then(|| [(); 2].map(|()| 2.0 * rng.f64() - 1.0));
        let points: Vec<Vec<_>> = [3, 0, 5, 1, 2]
            .iter()
            .enumerate()
            .map(|(row, &count)| (0..count).map(|place| draw(row, place)).collect())
            .collect();
        let along = |weights: [f64; 2]| -> Vec<Vec<_>> {
            let mix = |point: &Option<[f64; 2]>| point.map(|[at, direction]| weights[0] * at + weights[1] * direction);
            points.iter().map(|list| list.iter().map(mix).collect()).collect()
        };
        let steps = [seed as usize % STEPS.len(), rng.usize(..STEPS.len()), rng.usize(..STEPS.len())];
        let steps = &steps[..1 + seed as usize / 55];
        let loss = |x: &Array| (steps.iter().fold(x.clone(), |x, &step| STEPS[step](&x)) * 0.1).sin().sum(Axis::All);

        let at = |shift| loss(&nested(&along([1.0, shift]), &Device::cpu())?).item::<f64>();
        let expected = (at(STEP)? - at(-STEP)?) / (2.0 * STEP);
        // A GPU compiles shaders for every program, so it runs a sample.
        for device in test_devices().iter().filter(|device| !device.is_gpu() || seed % 23 == 0) {
            let (x, direction) = (nested(&along([1.0, 0.0]), device)?, nested(&along([0.0, 1.0]), device)?);
            let gradient = grad(loss, &x);
            assert_eq!(gradient.array_type()?, x.array_type()?);
            let reverse = (gradient * &direction).sum(Axis::All).item::<f64>()?;
            let forward = jvp(loss, &x, &direction)[1].item::<f64>()?;
            assert!(close(reverse, expected, 1e-5), "seed {seed}, {steps:?} on {device}: {reverse} is not {expected}");
            assert!(close(forward, reverse, 1e-10), "seed {seed}, {steps:?} on {device}: {forward} is not {reverse}");
        }
    }
    Ok(())
}

#[test]
fn every_smooth_ufunc_has_its_slope() -> Result<()> {
    let unary = "absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt cos cosh deg2rad exp exp2 expm1 floor log log10 \
                 log1p log2 negative sign sin sinh sqrt square tan tanh";
    let binary = "add arctan2 copysign divide floor_divide fmax fmin fmod hypot maximum minimum multiply power remainder subtract";
    let calls = unary.split_whitespace().map(|name| (name, 1)).chain(binary.split(' ').map(|name| (name, 2)));
    for (name, arity) in calls {
        let point = [if name == "arccosh" { 1.7 } else { 0.7 }, -0.3];
        let function = |x: &Array| ufunc(name, (0..arity).map(|place| x.slice(place)));
        let slopes = grad(function, &Array::from(point.to_vec())).to_vec::<f64>()?;
        for (place, slope) in slopes.into_iter().enumerate() {
            let at = |shift| {
                let mut moved = point.to_vec();
                moved[place] += shift;
                function(&Array::from(moved)).item::<f64>()
            };
            assert!(
                close(slope, (at(1e-6)? - at(-1e-6)?) / 2e-6, 1e-7),
                "{name} has the slope {slope} in operand {place}"
            );
        }
    }
    Ok(())
}

#[test]
fn derivatives_of_derivatives_work_even_where_the_first_is_zero() -> Result<()> {
    for device in test_devices() {
        let x = Array::from_json("[[0.0, 2.0], [], [-1.0]]")?.to_device(&device);
        let slopes = |x: &Array| grad(|x| (x * x * x + x.square().sum(1).square()).sum(Axis::All), x);
        let expected = "[[32.0,108.0],[],[6.0]]";
        assert_eq!(jvp(slopes, &x, 1.0)[1].to_json()?, expected, "on {device}");
        assert_eq!(vjp(slopes, &x, 1.0)[1].to_json()?, expected, "on {device}");
    }
    Ok(())
}

#[test]
fn masked_values_put_no_nan_in_a_gradient() -> Result<()> {
    for device in test_devices() {
        let x = Array::from(vec![4.0f32, 0.0, -1.0]).to_device(&device);
        let masked = grad(|x| x.sqrt().mask(x.gt(0)).sum(0), &x);
        let unchosen = grad(|x| if_else(x.gt(0), x.sqrt(), x).sum(0), &x);
        assert_eq!([masked.to_vec::<f32>()?, unchosen.to_vec()?], [[0.25, 0.0, 0.0], [0.25, 1.0, 1.0]], "on {device}");
    }
    Ok(())
}

#[test]
fn a_product_with_zeros_has_the_product_of_the_rest() -> Result<()> {
    let x = Array::from_json("[[2.0, 0.0, 5.0], [0.0, 3.0, 0.0], [2.0, 4.0]]")?;
    assert_eq!(vjp(|x| x.prod(1), &x, 1.0)[1].to_json()?, "[[0.0,10.0,0.0],[0.0,0.0,0.0],[4.0,2.0]]");
    Ok(())
}

#[test]
fn a_gradient_has_the_structure_of_records() -> Result<()> {
    let x = Array::from_json(r#"[{"id": 7, "name": "a", "pt": [1.5, 2.5]}, null]"#)?;
    let gradient: Value = serde_json::from_str(&grad(|x| x.slice(s![0, "pt", 1]) * 3.0, &x).to_json()?).unwrap();
    assert_eq!(gradient, json!([{"id": 0, "name": "a", "pt": [0.0, 3.0]}, null]));
    Ok(())
}

#[test]
fn higher_derivatives_of_products_are_exact_at_zeros() -> Result<()> {
    let along = |function: &dyn Fn(&Array) -> Array, x: &Array| jvp(function, x, 1.0)[1].clone();
    for device in test_devices() {
        let x = Array::from_json("[[0.0, 3.0, 0.0], [], [0.0, 0.0, 5.0, 0.0], [2.0, 0.0]]")?.to_device(&device);
        // These are the derivatives at 0 of t²(3 + t), 1, t³(5 + t) and t(2 + t).
        let second = |x: &Array| along(&|x| along(&|x| x.prod(1), x), x);
        assert_eq!(second(&x).to_vec::<f64>()?, [6.0, 0.0, 0.0, 2.0]);
        assert_eq!(along(&second, &x).to_vec::<f64>()?, [6.0, 0.0, 30.0, 0.0]);

        let first = x.slice(s![0]);
        let row = grad(|x| grad(|x| x.prod(Axis::All), x).slice(s![0]), &first);
        assert_eq!(row.to_vec::<f64>()?, [0.0, 0.0, 3.0]);
        assert_eq!(along(&|x| along(&|x| x.cumprod(0), x), &first).to_vec::<f64>()?, [0.0, 2.0, 6.0]);
    }
    Ok(())
}

#[test]
fn evaluating_inside_the_function_loses_no_derivative() -> Result<()> {
    let long = |x: &Array| {
        let doubled = (x * 2.0).eval().unwrap().to_device(&Device::open("interpreter").unwrap());
        assert_eq!(doubled.to_string(), "[2.0]");
        (0..2000).fold(doubled, |y, _| y + x).sum(0)
    };
    let [value, gradient] = value_and_grad(long, &Array::from(vec![1.0]));
    assert_eq!((value.item::<f64>()?, gradient.to_vec::<f64>()?), (2002.0, vec![2002.0]));
    Ok(())
}

#[test]
fn grad_needs_one_number() {
    assert_eq!(grad(|x| x * 2.0, &Array::from(vec![1.0])).check().unwrap_err().kind(), ErrorKind::Type);
}

#[test]
fn a_list_without_spread_adds_nothing_to_the_gradient_of_deviations() -> Result<()> {
    for device in test_devices() {
        let x = Array::from_json("[[1.0], [1.0, 3.0], [2.0, 2.0]]")?.to_device(&device);
        let gradient = grad(|x| x.std(1).sum(Axis::All), &x).flatten(1).to_vec::<f64>()?;
        let errors = gradient.iter().zip([0.0, -0.5, 0.5, 0.0, 0.0]).map(|(found, right)| (found - right).abs());
        assert!(errors.sum::<f64>() < 1e-9, "{gradient:?} on {device}");
    }
    Ok(())
}
