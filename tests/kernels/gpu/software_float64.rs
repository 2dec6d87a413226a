//! float64 on a device without 64-bit types.

use fastrand::Rng;
use gawky_kernel_suite::{Selection, accuracy};
use gawky_kernels::DType::{F64, U32, U64};

use super::*;

fn without_64_bits() -> GpuOptions {
    GpuOptions { without_64_bit_types: true, ..Default::default() }
}

/// Long runs of equal bits bring about ties and carries, and the ends of the range underflow and overflow.
fn hard_float(rng: &mut Rng) -> f64 {
    let run = (u64::MAX >> rng.u32(..64)) << rng.u32(..64);
    let fraction = [rng.u64(..), run, !run, run & rng.u64(..), 0][rng.usize(..5)] >> 12;
    let ranges = [0..2048, 0..3, 2044..2048, 1021..1026, 960..1090, 480..540, 870..900, 1145..1155];
    let exponent = ranges[rng.usize(..ranges.len())].clone();
    f64::from_bits(u64::from(rng.bool()) << 63 | rng.u64(exponent) << 52 | fraction)
}

fn assert_same_bits(actual: &HostBuffer, expected: &HostBuffer, context: impl Fn(usize) -> String) {
    assert_eq!(actual.len(), expected.len());
    for (place, (actual, expected)) in actual.scalars().zip(expected.scalars()).enumerate() {
        let is_same = actual.bits() == expected.bits() || actual.is_nan() && expected.is_nan();
        assert!(is_same, "{actual}, not {expected}, for {}", context(place));
    }
}

#[test]
fn arithmetic_roots_comparisons_and_casts_give_the_host_s_bits() -> Result<()> {
    let rows = std::env::var("GAWKY_FLOAT64_PAIRS").map_or(100_000, |pairs| pairs.parse().unwrap());
    let (mut job, mut rng) = (Job::new(rows), Rng::with_seed(64));
    let x: Vec<f64> =
        (0..rows).map(|_| hard_float(&mut rng)).map(|x| if x.to_bits() % 7 == 0 { x * x } else { x }).collect();
    let partner = |x: &f64| match rng.u8(..4) {
        0 => f64::from_bits(x.to_bits() ^ u64::from(rng.bool()) << 63 ^ rng.u64(..) >> rng.u32(10..64)),
        _ => hard_float(&mut rng),
    };
    let y: Vec<f64> = x.iter().map(partner).collect();
    let [a, b] = [&x, &y].map(|column| job.column(ROWS, column.iter().copied()));

    let mut results = vec![job.value(a, F64, Op::Unary(Unary::Sqrt, a))];
    let operations = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Eq, Binary::Lt, Binary::Le];
    results.extend(operations.map(|op| job.binary(op, a, b)));
    let words = job.column(ROWS, y.iter().map(|y| y.to_bits().rotate_left(y.to_bits().count_ones())));
    for dtype in [F32, I32, U32, I64, U64] {
        let narrow = job.value(a, dtype, Op::Cast(a));
        let source = if dtype == F32 {
            narrow
        } else if dtype == U64 {
            words
        } else {
            job.value(a, dtype, Op::Cast(words))
        };
        results.extend([narrow, job.value(a, F64, Op::Cast(source))]);
    }
    results.iter().for_each(|&result| job.store(result));

    let expected = job.run(&Interpreter::default())?;
    for gpu in gpus(without_64_bits()) {
        for ((actual, expected), &result) in job.run(&gpu)?.iter().zip(&expected).zip(&results) {
            assert_same_bits(actual, expected, |row| {
                format!("{} of {:e} and {:e}", job.stage[result].op, x[row], y[row])
            });
        }
    }
    Ok(())
}

#[test]
fn the_math_library_keeps_its_tolerances() -> Result<()> {
    let one_in = Selection { one_in: 6, ..Selection::default() }.or_environment().one_in;
    for gpu in gpus(without_64_bits()) {
        for function in accuracy::measure(&gpu, F64, 20_000, one_in)? {
            println!("{}: {} ULP at {:?}", function.name, function.ulps, function.at);
            assert!(function.ulps <= function.allowed.into(), "{function:?}");
        }
    }
    Ok(())
}

#[test]
fn weights_are_summed_exactly_and_rounded_once() -> Result<()> {
    let (mut rng, tiny, half_ulp) = (Rng::with_seed(7), f64::from_bits(1), f64::EPSILON / 2.0);
    // It has every bit set, at the top of a workgroup's line, which therefore overflows.
    let full = 8.0 * (1.0 - half_ulp);
    let mut slots: Vec<(Vec<f64>, f64)> = vec![
        (vec![], 0.0),
        (vec![-0.0, 1.5, -1.5], 0.0),
        (vec![1.0, half_ulp], 1.0),
        (vec![-1.0, -half_ulp, -tiny], -1.0 - f64::EPSILON),
        (vec![f64::MAX, f64::MAX, -f64::MAX, -tiny], f64::MAX),
        (vec![-f64::MAX; 3], f64::NEG_INFINITY),
        (vec![tiny, tiny, -f64::MIN_POSITIVE], 2.0 * tiny - f64::MIN_POSITIVE),
        (vec![f64::INFINITY, -f64::MAX], f64::INFINITY),
        (vec![f64::NEG_INFINITY, 1.0], f64::NEG_INFINITY),
        (vec![f64::INFINITY, f64::NEG_INFINITY], f64::NAN),
        (vec![f64::NAN, 1.0], f64::NAN),
        (vec![full / 2.0; 1 << 14], full * 8192.0),
        (vec![-full / 2.0; 1 << 14], -full * 8192.0),
    ];
    // Weights of every size cancel, and leave one.
    while slots.len() < 1500 {
        let weights = [(); 4].map(|()| hard_float(&mut rng)).map(|x| if x.is_finite() { x } else { 1.0 });
        slots.push((weights.into_iter().chain(weights[1..].iter().map(|x| -x)).collect(), weights[0] + 0.0));
    }

    let one_group = GpuOptions { workgroups: Some(1), ..without_64_bits() };
    let in_windows_and_blocks = GpuOptions { without_64_bit_types: true, ..small(1 << 20, 1 << 17) };
    for (count, options) in [(13, one_group), (1500, without_64_bits()), (1500, in_windows_and_blocks)] {
        let entries =
            slots[..count].iter().zip(0..).flat_map(|((weights, _), slot)| weights.iter().map(move |&x| (slot, x)));
        let mut entries: Vec<(i32, f64)> = entries.collect();
        rng.shuffle(&mut entries);
        let mut job = Job::new(entries.len());
        let index = job.column(ROWS, entries.iter().map(|entry| entry.0));
        let (weight, length) = (job.column(ROWS, entries.iter().map(|entry| entry.1)), job.param(count as i64));
        job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: Some(weight), length });
        let expected = HostBuffer::from(slots[..count].iter().map(|slot| slot.1).collect::<Vec<_>>());
        for gpu in gpus(options) {
            assert_same_bits(&job.run(&gpu)?[0], &expected, |slot| format!("slot {slot} of {count}"));
        }
    }
    Ok(())
}
