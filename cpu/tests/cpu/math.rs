//! Powers, roots, logarithms and remainders against their definitions, with each instruction set.

use std::f64::consts::TAU;

use fastrand::Rng;
use gawky_cpu::InstructionSet;
use gawky_kernels::{Binary, DType, HostBuffer, Interpreter, Op, Scalar, Unary, ValueId};

use crate::build::{Job, ROWS, cpu};

const SAMPLES: usize = 4000;

/// Each result is within `ulps` of the expected one, and zeros, infinities and NaN are the same.
#[track_caller]
fn assert_near(dtype: DType, pairs: &[[f64; 2]], op: impl Fn(ValueId, ValueId) -> Op, expected: Expected) {
    let mut job = Job::of_rows(pairs.len());
    let column = |side: usize| HostBuffer::from_scalars(dtype, pairs.iter().map(|it| Scalar::float(dtype, it[side])));
    let [x, y] = [0, 1].map(|side| job.input(ROWS, column(side)));
    let result = job.like(x, op(x, y));
    job.store(result);
    let (ulps, expected): (u64, Vec<Scalar>) = match expected {
        Expected::Within(ulps) => (ulps, job.run(&Interpreter::default()).unwrap()[0].scalars().collect()),
        Expected::Exactly(numbers) => (0, numbers.iter().map(|&number| Scalar::float(dtype, number)).collect()),
    };
    for &widest in InstructionSet::ALL {
        let results = job.run(&cpu(1, None, widest)).unwrap().remove(0);
        for ((result, expected), pair) in results.scalars().zip(&expected).zip(pairs) {
            let is_special = expected.as_float() == 0.0 || expected.as_float().is_infinite();
            let is_near = result.bits().abs_diff(expected.bits()) <= if is_special { 0 } else { ulps };
            let is_right = if expected.is_nan() { result.is_nan() } else { is_near };
            assert!(is_right, "{:?} of {pair:?} is {result:?}, not {expected:?}, with {widest:?}", op(x, y));
        }
    }
}

enum Expected {
    /// Units in the last place, from the definition.
    Within(u64),
    Exactly(Vec<f64>),
}

fn pow(x: ValueId, y: ValueId) -> Op {
    Op::Binary(Binary::Pow, x, y)
}

fn any_bits(rng: &mut Rng, dtype: DType) -> f64 {
    Scalar::from_bits(dtype, rng.u64(..) >> (64 - 8 * dtype.size())).as_float()
}

/// The number of binary digits, and the greatest power of two.
fn format(dtype: DType) -> (i32, i32) {
    if dtype == DType::F32 { (24, 127) } else { (53, 1023) }
}

fn edges(dtype: DType) -> Vec<f64> {
    let (digits, top) = format(dtype);
    let (whole, least) = (2f64.powi(digits), 2f64.powi(1 - top));
    let small = [0.0, least / whole * 2.0, least / 3.0, least, 0.5, 1.0 - 1.0 / whole, 1.0, 1.0 + 2.0 / whole, 1.5];
    let large = [2.0, 3.0, whole / 2.0 - 0.5, whole - 1.0, whole, (2.0 - 2.0 / whole) * 2f64.powi(top), f64::INFINITY];
    small.into_iter().chain(large).flat_map(|size| [size, -size]).chain([f64::NAN]).collect()
}

#[test]
fn roots_and_logarithms_are_accurate_everywhere() {
    let mut rng = Rng::with_seed(1);
    for &dtype in DType::FLOATS {
        let mut numbers = edges(dtype);
        for _ in 0..SAMPLES {
            numbers.extend([any_bits(&mut rng, dtype), rng.f64() * 4.0, 0.99 + rng.f64() / 50.0]);
        }
        let pairs: Vec<_> = numbers.into_iter().map(|x| [x, 0.0]).collect();
        for op in [Unary::Cbrt, Unary::Log, Unary::Log2, Unary::Log10, Unary::Log1p] {
            assert_near(dtype, &pairs, |x, _| Op::Unary(op, x), Expected::Within(op.ulps().into()));
        }
    }
}

#[test]
fn powers_are_within_one_unit_from_underflow_to_overflow() {
    let mut rng = Rng::with_seed(2);
    for &dtype in DType::FLOATS {
        let edges = edges(dtype);
        let mut pairs: Vec<_> = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])).collect();
        for _ in 0..SAMPLES {
            for x in [any_bits(&mut rng, dtype), 0.7 + rng.f64() * 0.8, -0.999 - rng.f64() / 500.0] {
                let y = (rng.f64() - 0.5) * 2.4 * f64::from(format(dtype).1) / x.abs().log2();
                pairs.push([x, if rng.bool() { y } else { y.round() }]);
            }
        }
        assert_near(dtype, &pairs, pow, Expected::Within(1));
    }
}

#[test]
fn remainders_are_exact_within_a_period_of_their_range_and_beyond() {
    let mut rng = Rng::with_seed(5);
    for &dtype in DType::FLOATS {
        let edges = edges(dtype);
        let angles: Vec<_> = (0..20).map(|_| [(3.0 * rng.f64() - 1.0) * TAU, TAU]).collect();
        // One pair decides for its whole tile, so each has a run of its own.
        for y in edges.iter().copied().chain([TAU]) {
            for x in edges.iter().copied().chain([-y, 2.0 * y, -1.5 * y, 2.5 * y]) {
                let pairs = [&angles[..], &[[x, y]]].concat();
                assert_near(dtype, &pairs, |x, y| Op::Binary(Binary::Mod, x, y), Expected::Within(0));
            }
        }
    }
}

#[test]
fn logarithms_of_powers_of_their_base_are_whole() {
    for &dtype in DType::FLOATS {
        let (top, ten_to) = (format(dtype).1, |k: i32| format!("1e{k}").parse().unwrap());
        let tens = (-top * 3 / 10..=top * 3 / 10).map(|k| ([ten_to(k), 0.0], f64::from(k)));
        let twos = (-top..=top).map(|k| ([2f64.powi(k), 0.0], f64::from(k)));
        for (op, (pairs, whole)) in [(Unary::Log10, tens.unzip::<_, _, Vec<_>, _>()), (Unary::Log2, twos.unzip())] {
            assert_near(dtype, &pairs, |x, _| Op::Unary(op, x), Expected::Exactly(whole));
        }
    }
}

#[test]
fn roots_of_perfect_cubes_are_exact() {
    let mut rng = Rng::with_seed(3);
    for &dtype in DType::FLOATS {
        let (digits, top) = format(dtype);
        let most = 1 << (digits / 3);
        let scaled = |_| f64::from(rng.i32(-most..=most)) * 2f64.powi(rng.i32(-top / 4..top / 4));
        let roots: Vec<f64> = (0..256).map(f64::from).chain((0..SAMPLES).map(scaled)).collect();
        let cubes: Vec<_> = roots.iter().map(|root| [root * root * root, 0.0]).collect();
        assert_near(dtype, &cubes, |x, _| Op::Unary(Unary::Cbrt, x), Expected::Exactly(roots));
    }
}

#[test]
fn powers_that_a_float_can_hold_are_exact() {
    let mut rng = Rng::with_seed(4);
    for &dtype in DType::FLOATS {
        let (digits, top) = format(dtype);
        let mut cases: Vec<_> = (-top..=top).map(|k| ([2.0, k.into()], 2f64.powi(k))).collect();
        for x in (0..SAMPLES).map(|_| any_bits(&mut rng, dtype)).filter(|x| !x.is_nan()) {
            cases.extend([([x, 1.0], x), ([x, 0.0], 1.0), ([1.0, x], 1.0)]);
        }
        for base in (2..200).map(f64::from) {
            let (mut k, mut power) = (1, base);
            while power < 2f64.powi(digits) {
                let (y, sign) = (f64::from(k), if k % 2 == 1 { -1.0 } else { 1.0 });
                cases.extend([([base, y], power), ([-base, y], sign * power), ([base * base, y / 2.0], power)]);
                cases.push(([base / 8.0, y], power / 8f64.powi(k)));
                (k, power) = (k + 1, power * base);
            }
        }
        // No float holds the small ones, but each is the float that its digits are read as. Without FMA the
        // system's `pow` computes them, and only glibc's rounds that well.
        let least = if cfg!(all(target_os = "linux", target_env = "gnu")) { -30 } else { 0 };
        cases.extend((least..=22).map(|k| ([10.0, k.into()], format!("1e{k}").parse().unwrap())));
        let (pairs, powers): (Vec<_>, _) = cases.into_iter().unzip();
        assert_near(dtype, &pairs, pow, Expected::Exactly(powers));
    }
}
