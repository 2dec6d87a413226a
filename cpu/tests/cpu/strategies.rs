//! Each special strategy against the interpreter, on data that makes the back end choose it.

use fastrand::Rng;
use gawky_cpu::InstructionSet;
use gawky_kernels::{Backend, Binary, DType, Domain, Extreme, Fold, HostBuffer, Op, Output, Scalar, Unary};

use crate::build::{Job, ROWS, cpu};

/// Small whole numbers, so that sums are exact in any order and ties are common, and a few that are not finite.
fn numbers(rng: &mut Rng, dtype: DType, len: usize) -> HostBuffer {
    let number = |_| match rng.u8(..100) {
        0 if dtype.is_float() => Scalar::float(dtype, f64::NAN),
        1 if dtype.is_float() => Scalar::highest(dtype),
        _ => Scalar::int(dtype, rng.i128(-9..10)),
    };
    HostBuffer::from_scalars(dtype, (0..len).map(number))
}

#[test]
fn tuples_are_reduced_in_lanes() {
    let mut rng = Rng::with_seed(1);
    for (dtype, n, longest) in [(DType::F32, 3, 24), (DType::F64, 2, 140), (DType::I64, 4, 15), (DType::I32, 1, 600)] {
        let mut counts: Vec<usize> = (0..150).map(|_| rng.usize(..10)).collect();
        counts[70] = longest;
        if n == 2 {
            counts[71..74].fill(longest - 5);
        }
        let (mut job, lists) = Job::of_counts(&counts);
        let (tuples, slots) = job.choose(lists, n);
        let mut square = |job: &mut Job| {
            let column = job.input(lists, numbers(&mut rng, dtype, counts.iter().sum()));
            let sum = job.sum_of_members(column, &slots);
            job.binary(Binary::Mul, sum, sum)
        };
        let mut value = square(&mut job);
        for op in [Binary::Sub, Binary::Add] {
            let square = square(&mut job);
            value = job.binary(op, value, square);
        }
        let limit = job.input(ROWS, numbers(&mut rng, dtype, counts.len()));
        let limit = job.stage.add_value(tuples, dtype, Op::Spread(limit));
        let (one, below) = (job.constant(tuples, 1i32), job.binary(Binary::Lt, value, limit));
        let is_second = job.binary(Binary::Eq, slots[0], one);

        for (extreme, mask) in [(Extreme::Min, None), (Extreme::Max, Some(below)), (Extreme::Min, Some(is_second))] {
            let best = job.integer(ROWS, Op::ArgReduce { extreme, value, mask });
            job.store(best);
        }
        for (fold, value) in [(Fold::Sum, value), (Fold::Min, value), (Fold::Max, below), (Fold::Min, below)] {
            let result = job.reduce(fold, value);
            job.store(result);
        }
        job.stage.outputs.push(Output::Total { fold: Fold::Sum, value: slots[0] });

        let kernels = cpu(1, None, InstructionSet::Baseline).kernels(&job.stage).unwrap();
        assert!(kernels[0].source.contains("a list in each lane"), "{}", kernels[0].source);
        job.assert_matches_interpreter();
    }
}

#[test]
fn fused_operations_round_as_separate_ones_do() {
    let mut rng = Rng::with_seed(2);
    let arithmetic = [Binary::Add, Binary::Sub, Binary::Mul];
    for &dtype in DType::FLOATS {
        let mut job = Job::of_rows(100);
        let mut column = |job: &mut Job| {
            job.input(ROWS, HostBuffer::from_scalars(dtype, (0..100).map(|_| Scalar::float(dtype, rng.f64() - 0.3))))
        };
        for (outer, inner) in arithmetic.into_iter().flat_map(|outer| arithmetic.map(|inner| (outer, inner))) {
            for (is_left, is_twice) in [(false, false), (false, true), (true, false), (true, true)] {
                let [x, y, z] = [(); 3].map(|()| column(&mut job));
                let inner = job.binary(inner, x, if is_twice { x } else { y });
                let result = if is_left { job.binary(outer, inner, z) } else { job.binary(outer, z, inner) };
                job.store(result);
            }
        }
        for (outer, inner) in [(Unary::Abs, Binary::Sub), (Unary::Sqrt, Binary::Add), (Unary::Sqrt, Binary::Maximum)] {
            let [x, y] = [(); 2].map(|()| column(&mut job));
            let inner = job.binary(inner, x, y);
            let result = job.like(inner, Op::Unary(outer, inner));
            job.store(result);
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn the_lists_of_survivors_are_the_filter_itself() {
    let mut rng = Rng::with_seed(3);
    let counts: Vec<usize> = (0..300).map(|_| rng.usize(..7)).collect();
    let (mut job, lists) = Job::of_counts(&counts);
    let (x, zero) = (job.input(lists, numbers(&mut rng, DType::I32, counts.iter().sum())), job.constant(lists, 0i32));
    let mask = job.binary(Binary::Lt, zero, x);
    let filter = job.stage.add_domain(Domain::Filter { parent: lists, mask });
    let (kept, indicator) = (job.integer(filter, Op::Spread(x)), job.integer(lists, Op::Cast(mask)));
    let (squared, counts) = (job.binary(Binary::Mul, kept, kept), job.reduce(Fold::Sum, indicator));
    let survivors = job.stage.add_domain(Domain::Expand { parent: ROWS, counts });
    let local = job.integer(survivors, Op::Local);
    for from in [kept, squared] {
        let picked = job.pick(from, local);
        let sum = job.reduce(Fold::Sum, picked);
        job.store(picked);
        job.store(sum);
    }
    job.assert_matches_interpreter();
}

#[test]
fn lists_of_every_length_sort_stably() {
    let mut rng = Rng::with_seed(4);
    let counts = Vec::from_iter((0..35).chain([3, 64, 65, 128, 129, 700, 5, 5000, 2, 8, 1]));
    let (mut job, lists) = Job::of_counts(&counts);
    let len = counts.iter().sum();
    // One far key leaves the others equal in their leading bits.
    let clustered: Vec<f64> = (0..len).map(|i| if i % 90 == 0 { -1e300 } else { 1.0 + rng.f64() * 1e-12 }).collect();
    let few = [DType::F32, DType::U64, DType::I32].map(|dtype| numbers(&mut rng, dtype, len));
    for keys in few.into_iter().chain([clustered.into()]) {
        let key = job.input(lists, keys);
        for &first in Extreme::ALL {
            let order = job.integer(lists, Op::ArgSort { first, key });
            job.store(order);
        }
    }
    job.assert_matches_interpreter();
}

#[test]
fn float_sums_do_not_depend_on_the_threads() {
    let mut rng = Rng::with_seed(5);
    let counts: Vec<usize> = (0..500).map(|list| if list == 200 { 9000 } else { rng.usize(..30) }).collect();
    let (mut job, lists) = Job::of_counts(&counts);
    let len = counts.iter().sum();
    let value = job.input(lists, (0..len).map(|_| rng.f64() - 0.5).collect::<Vec<_>>());
    let index = job.input(lists, (0..len).map(|_| rng.i32(0..9)).collect::<Vec<_>>());
    let (sums, running) = (job.reduce(Fold::Sum, value), job.like(value, Op::Scan { fold: Fold::Sum, value }));
    let length = job.stage.add_param(DType::I64);
    job.arguments.params.push(9i64.into());
    job.stage.outputs = vec![
        Output::Values(sums),
        Output::Values(running),
        Output::Total { fold: Fold::Sum, value },
        Output::Scatter { fold: Fold::Sum, index, weight: Some(value), length },
    ];
    let run = |threads| job.run(&cpu(threads, Some(64), InstructionSet::Avx512)).unwrap();
    assert!(run(1) == run(2) && run(1) == run(5));
}

#[test]
fn a_scatter_to_picked_positions_is_collected_in_the_piece() {
    let mut rng = Rng::with_seed(5);
    // The longest lists have too many terms for lanes, and the last length is not that of the items.
    for (dtype, n, longest, excess) in
        [(DType::F32, 3, 70, 0), (DType::F64, 2, 40, 0), (DType::I64, 2, 20, 7), (DType::F32, 2, 30, -5)]
    {
        let mut counts: Vec<usize> = (0..150).map(|_| rng.usize(..10)).collect();
        counts[70] = longest;
        let items: usize = counts.iter().sum();
        let (mut job, lists) = Job::of_counts(&counts);
        let (_, slots) = job.choose(lists, n);
        let column = job.input(lists, numbers(&mut rng, dtype, items));
        let sum = job.sum_of_members(column, &slots);
        let position = job.stage.add_value(lists, DType::I64, Op::Position);
        let length = job.param(items as i64 + excess);
        for &slot in &slots {
            let index = job.pick(position, slot);
            job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: Some(sum), length });
        }
        let source = &cpu(1, None, InstructionSet::Baseline).kernels(&job.stage).unwrap()[0].source;
        assert!(source.contains("collect") && source.contains("a list in each lane") == dtype.is_float(), "{source}");
        job.assert_matches_interpreter();

        // Every item gives its weight to the first of its list.
        let first = job.constant(lists, 0i32);
        let index = job.pick(position, first);
        job.stage.outputs = vec![Output::Scatter { fold: Fold::Sum, index, weight: Some(column), length }];
        job.assert_matches_interpreter();
    }
}

#[test]
fn pairs_are_unranked_by_a_root_on_both_sides_of_every_step() {
    // A piece's greatest count decides, so the last is past the limit of that method.
    for items in [2, 3, 1023, 1024, 1025] {
        let firsts = (0..items - 1).map(|first| first * (2 * items - first - 1) / 2);
        let ranks: Vec<i32> = firsts.flat_map(|rank| [rank, (rank - 1).max(0)]).collect();
        let mut job = Job::of_rows(ranks.len());
        let (items, rank) = (job.constant(ROWS, items), job.input(ROWS, ranks));
        for slot in 0..2 {
            let item = job.integer(ROWS, Op::Unrank { items, rank, n: 2, slot });
            job.store(item);
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn places_are_written_wide_in_one_instruction() {
    let mut rng = Rng::with_seed(7);
    for longest in [2, 12, 3000] {
        let (mut job, lists) = Job::of_counts(&Vec::from_iter((0..20_000 / longest).map(|_| rng.usize(..longest))));
        let local = job.integer(lists, Op::Local);
        let wide = job.stage.add_value(lists, DType::I64, Op::Cast(local));
        job.store(wide);
        let source = &cpu(1, None, InstructionSet::Avx512).kernels(&job.stage).unwrap()[0].source;
        assert!(!source.contains("local"), "{source}");
        job.assert_matches_interpreter();
    }
}

#[test]
fn lists_share_a_domain_only_if_all_their_offsets_are_equal() {
    let mut rng = Rng::with_seed(8);
    let counts: Vec<usize> = [3, 1].into_iter().chain((0..300).map(|_| rng.usize(..6))).collect();
    // The stage is the same each time, so only merging can make it a second program.
    let cpu = cpu(1, None, InstructionSet::Baseline);
    for (moved, programs) in [(1, 1), (0, 2), (1, 2)] {
        let (mut job, lists) = Job::of_counts(&counts);
        let mut offsets = job.arguments.inputs[0].host().unwrap().as_slice::<i64>().to_vec();
        offsets[1] -= moved;
        job.arguments.inputs.push(HostBuffer::from(offsets).into());
        let offsets = job.stage.add_input(DType::I64);
        let others = job.stage.add_domain(Domain::Stored { parent: ROWS, offsets });
        let [x, y] = [lists, others].map(|on| job.input(on, numbers(&mut rng, DType::F32, counts.iter().sum())));
        let (places, lengths) = (job.integer(lists, Op::Local), job.integer(ROWS, Op::Count(others)));
        let (met, lengths) = (job.pick(y, places), job.integer(lists, Op::Spread(lengths)));
        let (condition, sum) = (job.binary(Binary::Lt, places, lengths), job.binary(Binary::Add, x, met));
        let results = [job.like(x, Op::Select { condition, then: sum, otherwise: x }), job.reduce(Fold::Max, y)];
        results.into_iter().for_each(|result| job.store(result));
        job.assert_matches_interpreter();

        job.run(&cpu).unwrap();
        assert_eq!(cpu.counters().compilations.get(), programs);
    }
}
