//! The strategies of single operations against the interpreter, on each side of every length or size that picks one.

use fastrand::Rng;
use gawky_cpu::InstructionSet;
use gawky_kernels::{Backend, Binary, Buffer, DType, Extreme, Fold, HostBuffer, Op, Output, Scalar};

use crate::build::{Job, ROWS, cpu};

const NUMBERS: [DType; 6] = [DType::I32, DType::U32, DType::F32, DType::I64, DType::U64, DType::F64];

/// Short lists with longer ones among them, then lists of each length, then long ones, then empty ones.
fn counts_of_every_kind(rng: &mut Rng) -> Vec<usize> {
    let mut counts: Vec<usize> = (0..600).map(|list| rng.usize(..if list % 7 == 0 { 20 } else { 9 })).collect();
    counts.extend((0..42).chain([64, 65, 127, 128, 129, 255, 256, 257, 1500, 0, 700, 2100, 9, 3]).chain([0; 11]));
    counts
}

#[test]
fn lists_of_every_length_are_reduced_and_searched() {
    let mut rng = Rng::with_seed(1);
    for dtype in NUMBERS {
        let counts = counts_of_every_kind(&mut rng);
        let (mut job, lists) = Job::of_counts(&counts);
        let len = counts.iter().sum();
        let odd = |rng: &mut Rng| match rng.u8(..3) {
            0 if dtype.is_float() => Scalar::float(dtype, f64::NAN),
            1 => Scalar::lowest(dtype),
            _ => Scalar::highest(dtype),
        };
        let mask = job.input(lists, (0..len).map(|_| rng.u8(..3) == 0).collect::<Vec<_>>());
        // The best is unique, tied, or as bad as a number can be.
        for (spread, odd_in_1000) in [(2000, 0), (4, 5), (1, 1000)] {
            let number = |_| {
                if rng.u32(..1000) < odd_in_1000 { odd(&mut rng) } else { Scalar::int(dtype, rng.i128(1..=spread)) }
            };
            let value = job.input(lists, HostBuffer::from_scalars(dtype, (0..len).map(number)));
            let worst = job.constant(lists, Scalar::highest(dtype));
            let worst = job.binary(Binary::Maximum, value, worst);
            for (extreme, value) in [(Extreme::Min, value), (Extreme::Max, value), (Extreme::Min, worst)] {
                for mask in [None, Some(mask)] {
                    let best = job.integer(ROWS, Op::ArgReduce { extreme, value, mask });
                    job.store(best);
                }
            }
            for fold in [Fold::Sum, Fold::Min, Fold::Max] {
                let result = job.reduce(fold, value);
                job.store(result);
            }
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn a_float_sum_does_not_depend_on_its_neighbours() {
    let mut rng = Rng::with_seed(2);
    for len in [3, 8, 9, 40] {
        let list: Vec<f32> = (0..len).map(|_| rng.f32() - 0.5).collect();
        let (mut job, lists) = Job::of_counts(&[len; 29]);
        let value = job.input(lists, list.repeat(29));
        let sums = job.reduce(Fold::Sum, value);
        job.store(sums);
        let sums = InstructionSet::ALL.iter().map(|&widest| job.run(&cpu(1, None, widest)).unwrap().remove(0));
        let sums: Vec<Scalar> = sums.flat_map(|sums| sums.scalars().collect::<Vec<_>>()).collect();
        assert_eq!(sums, [sums[0]; 3 * 29], "lists of {len}");
    }
}

#[test]
fn lists_of_every_length_are_numbered_and_spread_over() {
    let mut rng = Rng::with_seed(3);
    let tiny = (0..900).map(|_| rng.usize(..4)).collect();
    for counts in [tiny, counts_of_every_kind(&mut rng), (0..70).map(|_| rng.usize(..40)).collect()] {
        let (mut job, lists) = Job::of_counts(&counts);
        let local = job.integer(lists, Op::Local);
        job.store(local);
        for dtype in [DType::U8, DType::I16, DType::F32, DType::I64] {
            let numbers = (0..counts.len()).map(|_| Scalar::int(dtype, rng.i128(0..100)));
            let each = job.input(ROWS, HostBuffer::from_scalars(dtype, numbers));
            let spread = job.stage.add_value(lists, dtype, Op::Spread(each));
            job.store(spread);
            // Alone it finds the lists by itself, and with others it shares their parents.
            let all = std::mem::replace(&mut job.stage.outputs, vec![Output::Values(spread)]);
            job.assert_matches_interpreter();
            job.stage.outputs = all;
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn integers_of_every_size_divide_exactly() {
    let mut rng = Rng::with_seed(4);
    for dtype in NUMBERS.into_iter().filter(|dtype| !dtype.is_float()) {
        let mut job = Job::of_rows(600);
        for bits in [4, 22, 23, 25, 30, 31, 32, 54, 63, 64] {
            // A multiple of the divisor, or its neighbour, is where rounding would show.
            let pair = |row| {
                let (most, width) = ((1i128 << bits) - 1, rng.u32(1..=bits));
                let y = rng.i128(1..1 << width);
                let x = ((most - rng.i128(0..most / 4)) / y * y + rng.i128(-1..=1)).clamp(0, most);
                let mut signed = |x: i128| Scalar::int(dtype, if dtype.is_signed() && rng.bool() { -x } else { x });
                (signed(x), signed(if row == 599 && bits == 4 { 0 } else { y }))
            };
            let (x, y): (Vec<_>, Vec<_>) = (0..600).map(pair).unzip();
            let [x, y] = [x, y].map(|numbers| job.input(ROWS, HostBuffer::from_scalars(dtype, numbers)));
            for op in [Binary::FloorDiv, Binary::Mod, Binary::Fmod] {
                let result = job.binary(op, x, y);
                job.store(result);
            }
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn offsets_pass_32_bits_within_a_few_lists() {
    let mut job = Job::of_rows(3000);
    let count = |list: i32| if (1500..1505).contains(&list) { i32::MAX } else { list % 5 - 1 };
    let counts = job.input(ROWS, (0..3000).map(count).collect::<Vec<_>>());
    job.stage.outputs.push(Output::Offsets(counts));
    job.assert_matches_interpreter();
}

#[test]
fn parts_too_long_to_cache_join_at_any_byte() {
    let mut rng = Rng::with_seed(5);
    let mut random = |len| {
        let mut bytes = vec![0u8; len];
        rng.fill(&mut bytes);
        bytes
    };
    let parts = [3, 7_000_001, 0, 18, 6_000_007].map(&mut random);
    let buffers: Vec<Buffer> = parts.iter().map(|part| HostBuffer::from(part.clone()).into()).collect();
    let joined = cpu(2, None, InstructionSet::Avx512).concatenate(DType::U8, &buffers).unwrap();
    assert!(joined.host().unwrap().bytes()[..] == parts.concat());
}

#[test]
fn lists_of_every_mean_length_are_folded_and_scattered_by_place() {
    let mut rng = Rng::with_seed(5);
    let shapes = [4, 12, 60].map(|longest| Vec::from_iter((0..300).map(|_| rng.usize(..longest))));
    for counts in shapes.into_iter().chain([counts_of_every_kind(&mut rng)]) {
        let (mut job, lists) = Job::of_counts(&counts);
        let index = job.integer(lists, Op::Local);
        // Targets that cut the lists short, that hold them, and that have more slots than there are entries.
        let lengths = [0i64, 5, 2100, 50_000].map(|length| job.param(length));
        job.stage.outputs.extend(lengths.map(|length| Output::Scatter {
            fold: Fold::Sum,
            index,
            weight: None,
            length,
        }));
        for fold in [Fold::Sum, Fold::Max] {
            for &dtype in fold.scattered_dtypes() {
                let numbers = (0..counts.iter().sum()).map(|_| Scalar::int(dtype, rng.i128(-99..100)));
                let weight = job.input(lists, HostBuffer::from_scalars(dtype, numbers));
                job.stage.outputs.extend(lengths.map(|length| Output::Scatter {
                    fold,
                    index,
                    weight: Some(weight),
                    length,
                }));
                let folded = job.reduce(fold, weight);
                job.store(folded);
            }
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn wide_keys_that_differ_only_in_their_last_bits_are_sorted() {
    let mut rng = Rng::with_seed(6);
    let counts = counts_of_every_kind(&mut rng);
    let (mut job, lists) = Job::of_counts(&counts);
    // A leading word holds the whole of the first keys, and ever less of the others.
    for spread in [0, 31, 32, 33, 61] {
        let keys = Vec::from_iter((0..counts.iter().sum()).map(|_| (rng.i64(-1..2) << spread) + rng.i64(0..40)));
        let reals = Vec::from_iter(keys.iter().map(|&key| if key == 7 { f64::NAN } else { key as f64 }));
        for key in [job.input(lists, keys), job.input(lists, reals)] {
            for &first in Extreme::ALL {
                let order = job.integer(lists, Op::ArgSort { first, key });
                job.store(order);
            }
        }
    }
    job.assert_matches_interpreter();
}
