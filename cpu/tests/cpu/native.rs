//! Native loops against the interpreter, bit for bit, on random formulas with more live values than registers.

use fastrand::Rng;
use gawky_cpu::{Cpu, InstructionSet};
use gawky_kernels::{Backend, Binary, DType, Fold, HostBuffer, Op, Scalar, Unary, ValueId};

use crate::build::{Job, ROWS, cpu};

const DTYPES: [DType; 7] = [DType::Bool, DType::I32, DType::U32, DType::F32, DType::I64, DType::U64, DType::F64];

fn has_loops(cpu: &Cpu) -> bool {
    cpu.info().driver.starts_with("AVX") || cfg!(all(target_arch = "aarch64", target_os = "linux"))
}

fn element(rng: &mut Rng, dtype: DType) -> Scalar {
    match rng.u8(..30) {
        _ if dtype == DType::Bool => Scalar::from(rng.bool()),
        0 => Scalar::highest(dtype),
        1 => Scalar::lowest(dtype),
        2 if dtype.is_float() => Scalar::float(dtype, f64::NAN),
        3..15 if dtype.is_float() => Scalar::float(dtype, 8.0 * rng.f64() - 4.0),
        _ if dtype.is_float() => Scalar::float(dtype, f64::from(rng.i8(-6..7)) / 2.0),
        _ => Scalar::int(dtype, rng.i128(-3..4)),
    }
}

/// An exact operation on earlier values, if the draw makes one.
fn operation(rng: &mut Rng, job: &Job, values: &[ValueId], dtypes: &[DType]) -> Option<(DType, Op)> {
    use {Binary::*, Unary::*};
    let x = *rng.choice(values)?;
    let dtype = job.stage[x].dtype;
    let mut of = |dtype| rng.choice(Vec::from_iter(values.iter().copied().filter(|&y| job.stage[y].dtype == dtype)));
    let (y, condition) = (of(dtype)?, of(DType::Bool)?);
    match rng.u8(..10) {
        0 => Some((dtype, Op::Select { condition, then: x, otherwise: y })),
        1 => rng.choice(dtypes).filter(|&&to| to != dtype && dtype.casts_to(to)).map(|&to| (to, Op::Cast(x))),
        2..4 => {
            let op = rng.choice([Neg, Abs, Not, Sqrt, Floor, Ceil, Trunc, Rint, IsNan, IsInf, Ordinal])?;
            op.dtypes().contains(&dtype).then(|| (op.result(dtype), Op::Unary(op, x)))
        }
        _ => {
            let op = rng.choice([Add, Sub, Mul, Div, Minimum, Maximum, CopySign, And, Or, Xor, Eq, Ne, Lt, Le])?;
            // The sign of a computed NaN is unspecified.
            let is_specified = op != CopySign || matches!(job.stage[y].op, Op::Input(_));
            (op.dtypes().contains(&dtype) && is_specified).then(|| (op.result(dtype), Op::Binary(op, x, y)))
        }
    }
}

#[test]
fn native_loops_compute_what_the_interpreter_does() {
    let widest = cpu(1, None, InstructionSet::Avx512);
    let has_loops = has_loops(&widest);
    if !has_loops {
        eprintln!("skipped native loops: they need AVX2, or Linux on ARM");
    }
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let dtypes =
            [&[DType::Bool, DType::F32][..], &[DType::Bool, DType::F64], &DTYPES[..4], &DTYPES][seed as usize % 4];
        // With small morsels, the longest outputs are streamed.
        let rows = [3, 8, 2003][seed as usize % 3];
        let (mut job, mut values) = (Job::of_rows(rows), Vec::new());
        for &dtype in dtypes.iter().cycle().take(16) {
            values.push(job.input(ROWS, HostBuffer::from_scalars(dtype, (0..rows).map(|_| element(&mut rng, dtype)))));
            values.extend((rng.u8(..4) == 0).then(|| job.constant(ROWS, element(&mut rng, dtype))));
        }
        for _ in 0..150 {
            let bits = rng.choice(&values).copied().filter(|&x| job.stage[x].dtype.is_integer() && rng.u8(..8) == 0);
            if let Some((x, op)) = bits.zip(rng.choice([Binary::Shl, Binary::Shr])) {
                let count = job.constant(ROWS, Scalar::int(job.stage[x].dtype, rng.i128(-1..66)));
                values.push(job.binary(op, x, count));
            }
            let Some((dtype, op)) = operation(&mut rng, &job, &values, dtypes) else { continue };
            values.push(job.stage.add_value(ROWS, dtype, op));
        }
        values.iter().rev().take(50).step_by(2).for_each(|&value| job.store(value));
        assert_eq!(widest.kernels(&job.stage).unwrap()[0].source.contains("native("), has_loops, "seed {seed}");
        job.assert_matches_interpreter();
    }
}

#[test]
fn a_remainder_that_a_native_loop_guesses_wrong_is_computed_again() {
    let (mut rng, counts) = (Rng::with_seed(1), [7; 900]);
    let odd = [-6.5, -6.0, -0.0, 6.0, 12.0, 1e30, -1e-30, f64::INFINITY, f64::NAN];
    for (dtype, odd) in [DType::F32, DType::F64].into_iter().flat_map(|dtype| odd.map(|odd| (dtype, odd))) {
        for period in [6.0, -6.0, 0.0] {
            let ((mut job, lists), odd_place) = (Job::of_counts(&counts), rng.usize(..6300));
            let angles = (0..6300).map(|place| if place == odd_place { odd } else { f64::from(rng.i8(-11..24)) / 2.0 });
            let x = job.input(lists, HostBuffer::from_scalars(dtype, angles.map(|x| Scalar::float(dtype, x))));
            let period = job.constant(lists, Scalar::float(dtype, period));
            let rest = job.binary(Binary::Mod, x, period);
            let product = job.binary(Binary::Mul, rest, period);
            let again = job.binary(Binary::Mod, rest, period);
            let greatest = job.reduce(Fold::Max, again);
            [product, greatest].into_iter().for_each(|value| job.store(value));
            job.assert_matches_interpreter();
        }
    }
}

#[test]
fn a_formula_with_more_columns_than_a_loop_has_pointers_becomes_several_loops() {
    let (mut rng, mut job) = (Rng::with_seed(1), Job::of_rows(100));
    let columns = [(); 100].map(|()| job.input(ROWS, Vec::from_iter((0..100).map(|_| rng.f32()))));
    let sum = columns.into_iter().reduce(|sum, column| job.binary(Binary::Add, sum, column)).unwrap();
    job.store(sum);
    let widest = cpu(1, None, InstructionSet::Avx512);
    let source = widest.kernels(&job.stage).unwrap().remove(0).source;
    assert_eq!(source.contains("= add"), !has_loops(&widest), "{source}");
    job.assert_matches_interpreter();
}

#[test]
fn int64_rounds_to_the_nearest_float64() {
    let mut rng = Rng::with_seed(1);
    // Few bits are set, so that many lie half-way between two floats.
    let numbers = (0..5000).map(|_| (0..rng.u8(..5)).fold(0i64, |x, _| x ^ 1 << rng.u8(..64)) ^ rng.i64(-1..1));
    let mut job = Job::of_rows(5000);
    let x = job.input(ROWS, Vec::from_iter(numbers));
    let float = job.stage.add_value(ROWS, DType::F64, Op::Cast(x));
    job.store(float);
    job.assert_matches_interpreter();
    let in_a_loop = job.like(float, Op::Unary(Unary::Neg, float));
    job.store(in_a_loop);
    job.assert_matches_interpreter();
}
