//! Gathers that need no index, on lists of every mean length at which the back end walks them differently.

use fastrand::Rng;
use gawky_cpu::InstructionSet;
use gawky_kernels::{Backend, Binary, DType, Domain, Fold, HostBuffer, Op, Scalar, ValueId};

use crate::build::{Job, ROWS, cpu};

fn each_shape(test: impl Fn(&mut Rng, &[usize], DType)) {
    let mut rng = Rng::with_seed(1);
    for longest in [3, 10, 40, 300] {
        for dtype in [DType::U8, DType::I16, DType::F32, DType::I64] {
            let counts: Vec<usize> = (0..120).map(|_| rng.usize(..longest)).collect();
            test(&mut rng, &counts, dtype);
        }
    }
}

fn numbers(rng: &mut Rng, dtype: DType, len: usize) -> HostBuffer {
    HostBuffer::from_scalars(dtype, (0..len).map(|_| Scalar::int(dtype, rng.i128(1..100))))
}

/// Stores a gathered value, with 0 where its index is not from 0 to `end`, since it may be anything there.
fn store_in_range(job: &mut Job, then: ValueId, index: ValueId, end: ValueId) {
    let domain = job.stage[index].domain;
    let (first, otherwise) = (Scalar::zero(job.stage[index].dtype), Scalar::zero(job.stage[then].dtype));
    let (first, otherwise) = (job.constant(domain, first), job.constant(domain, otherwise));
    let (above, below) = (job.binary(Binary::Le, first, index), job.binary(Binary::Lt, index, end));
    let condition = job.binary(Binary::And, above, below);
    let value = job.like(then, Op::Select { condition, then, otherwise });
    job.store(value);
}

fn assert_uses(job: &Job, maps: &[&str]) {
    let source = cpu(1, None, InstructionSet::Baseline).kernels(&job.stage).unwrap().remove(0).source;
    assert!(maps.iter().all(|map| source.contains(map)), "{source}");
    job.assert_matches_interpreter();
}

#[test]
fn windows_of_lists_are_copied_as_runs() {
    each_shape(|rng, counts, dtype| {
        let (mut job, lists) = Job::of_counts(counts);
        let columns = [(); 6].map(|()| job.input(lists, numbers(rng, dtype, counts.iter().sum())));
        let count = job.integer(ROWS, Op::Count(lists));
        let sizes = job.input(ROWS, Vec::from_iter(counts.iter().map(|&count| rng.i32(0..count as i32 + 3))));
        let skipped = job.input(ROWS, Vec::from_iter(counts.iter().map(|_| rng.i32(-4..4))));
        let windows = job.stage.add_domain(Domain::Expand { parent: ROWS, counts: sizes });
        let [local, skipped, count] =
            [Op::Local, Op::Spread(skipped), Op::Spread(count)].map(|op| job.integer(windows, op));
        // Words are copied four columns at a time.
        for (op, columns) in [(Binary::Add, &columns[..]), (Binary::Sub, &columns[..5])] {
            let places = job.binary(op, local, skipped);
            for &column in columns {
                let picked = job.pick(column, places);
                store_in_range(&mut job, picked, places, count);
            }
        }
        assert_uses(&job, &["= run"]);
    });
}

#[test]
fn neighbours_are_a_shifted_copy() {
    each_shape(|rng, counts, dtype| {
        let (mut job, lists) = Job::of_counts(counts);
        let (x, count) =
            (job.input(lists, numbers(rng, dtype, counts.iter().sum())), job.integer(ROWS, Op::Count(lists)));
        let [local, count] = [Op::Local, Op::Spread(count)].map(|op| job.integer(lists, op));
        for by in [-1i32, 2, i32::MIN] {
            let by = job.constant(lists, by);
            let places = job.binary(Binary::Add, local, by);
            let picked = job.pick(x, places);
            store_in_range(&mut job, picked, places, count);
        }
        assert_uses(&job, &["= shift(2)"]);
    });
}

#[test]
fn spans_of_an_input_are_copied_as_runs() {
    each_shape(|rng, counts, dtype| {
        let (mut job, lists) = Job::of_counts(counts);
        job.arguments.inputs.push(numbers(rng, dtype, 500).into());
        let from = job.stage.add_input(dtype);
        let first = |list: usize| {
            if list.is_multiple_of(50) { [i64::MIN, i64::MAX - 400][list / 50 % 2] } else { rng.i64(-20..520) }
        };
        let firsts = job.input(ROWS, Vec::from_iter((0..counts.len()).map(first)));
        let local = job.integer(lists, Op::Local);
        let [firsts, local] =
            [Op::Spread(firsts), Op::Cast(local)].map(|op| job.stage.add_value(lists, DType::I64, op));
        let (index, end) = (job.binary(Binary::Add, firsts, local), job.constant(lists, 500i64));
        let taken = job.stage.add_value(lists, dtype, Op::Take { from, index });
        store_in_range(&mut job, taken, index, end);
        assert_uses(&job, &["= takerun"]);
    });
}

#[test]
fn the_positions_of_survivors_need_no_gather() {
    let mut rng = Rng::with_seed(2);
    let mut job = Job::of_rows(1000);
    let mask = job.input(ROWS, Vec::from_iter((0..1000).map(|_| rng.bool())));
    let position = job.stage.add_value(ROWS, DType::I64, Op::Position);
    let (narrow, kept) =
        (job.integer(ROWS, Op::Cast(position)), job.stage.add_domain(Domain::Filter { parent: ROWS, mask }));
    for from in [position, narrow] {
        let spread = job.stage.add_value(kept, job.stage[from].dtype, Op::Spread(from));
        job.store(spread);
    }
    assert_uses(&job, &["= origin"]);
}

#[test]
fn running_sums_of_words_wrap_within_each_list() {
    each_shape(|rng, counts, _| {
        let (mut job, lists) = Job::of_counts(counts);
        let value = job.input(lists, Vec::from_iter((0..counts.iter().sum()).map(|_: usize| rng.i32(..))));
        let sums = job.integer(lists, Op::Scan { fold: Fold::Sum, value });
        job.store(sums);
        job.assert_matches_interpreter();
    });
}

#[test]
fn a_take_at_shifted_positions_is_a_copy() {
    each_shape(|rng, counts, dtype| {
        let (mut job, lists) = Job::of_counts(counts);
        job.arguments.inputs.push(numbers(rng, dtype, 500).into());
        let (from, position) = (job.stage.add_input(dtype), job.stage.add_value(lists, DType::I64, Op::Position));
        for by in [0, -3, 470, i64::MIN, i64::MAX] {
            let (by, end) = (job.constant(lists, by), job.constant(lists, 500i64));
            let index = job.binary(Binary::Add, position, by);
            let taken = job.stage.add_value(lists, dtype, Op::Take { from, index });
            store_in_range(&mut job, taken, index, end);
        }
        assert_uses(&job, &["= takeshifted"]);
    });
}

/// A word may begin before the first byte or end after the last, and still hold one that is in range.
#[test]
fn neighbouring_bytes_are_read_as_words() {
    each_shape(|rng, counts, _| {
        let (mut job, lists) = Job::of_counts(counts);
        let (bytes, count) =
            (job.input(lists, numbers(rng, DType::U8, counts.iter().sum())), job.integer(ROWS, Op::Count(lists)));
        job.arguments.inputs.push(numbers(rng, DType::U8, 9).into());
        let from = job.stage.add_input(DType::U8);
        let first = job.input(ROWS, Vec::from_iter((0..counts.len() as i32).map(|list| list % 12 - 2)));
        let end = job.constant(ROWS, 9i32);
        for step in -2..7i32 {
            let step = job.constant(ROWS, step);
            let index = job.binary(Binary::Add, first, step);
            let (picked, taken) =
                (job.pick(bytes, index), job.stage.add_value(ROWS, DType::U8, Op::Take { from, index }));
            for (byte, end) in [(picked, count), (taken, end)] {
                let wide = job.stage.add_value(ROWS, DType::U32, Op::Cast(byte));
                store_in_range(&mut job, wide, index, end);
            }
        }
        assert_uses(&job, &["= word"]);
    });
}

#[test]
fn regular_lists_are_read_by_stride_and_filled_by_repetition() {
    let (mut rng, rows) = (Rng::with_seed(1), 700);
    for (size, dtype) in (1..7).chain([40]).flat_map(|size| [DType::U8, DType::F32, DType::I64].map(|it| (size, it))) {
        let mut job = Job::of_rows(rows);
        let param = job.param(size as i32);
        let lists = job.stage.add_domain(Domain::Regular { parent: ROWS, size: param });
        let x = job.input(lists, numbers(&mut rng, dtype, rows * size));
        for place in [0, size / 2, size - 1] {
            let place = job.constant(ROWS, place as i32);
            let picked = job.pick(x, place);
            let spread = job.stage.add_value(lists, dtype, Op::Spread(picked));
            [picked, spread].into_iter().for_each(|value| job.store(value));
        }
        assert_uses(&job, &["= strided", "= repeat"]);
    }
}

#[test]
fn the_first_items_of_lists_are_marked_and_survivors_find_their_places() {
    each_shape(|rng, counts, _| {
        let (mut job, lists) = Job::of_counts(counts);
        let chosen = job.input(lists, Vec::from_iter((0..counts.iter().sum()).map(|_| rng.bool())));
        let (local, zero) = (job.integer(lists, Op::Local), job.constant(lists, 0i32));
        let is_first = job.binary(Binary::Eq, local, zero);
        let mask = job.binary(Binary::Or, is_first, chosen);
        let (ones, filter) =
            (job.integer(lists, Op::Cast(mask)), job.stage.add_domain(Domain::Filter { parent: lists, mask }));
        let counts = job.reduce(Fold::Sum, ones);
        let kept = job.stage.add_domain(Domain::Expand { parent: ROWS, counts });
        let (places, ranks) = (job.integer(filter, Op::Spread(local)), job.integer(kept, Op::Local));
        let places = job.pick(places, ranks);
        [is_first, places].into_iter().for_each(|value| job.store(value));
        assert_uses(&job, &["= isfirst"]);
    });
}

#[test]
fn predicates_of_one_byte_test_ranges() {
    for (byte, word) in [(DType::U8, DType::U32), (DType::I8, DType::I32)] {
        let mut job = Job::of_rows(1000);
        let bytes =
            job.input(ROWS, HostBuffer::from_scalars(byte, (0..1000).map(|x| Scalar::from_bits(byte, x % 256))));
        let words = job.stage.add_value(ROWS, word, Op::Cast(bytes));
        // From no range to 128 of them.
        for (bits, bound) in [(0, 0), (-1, 48), (0xc0, 0x80), (0x20, 1), (0x10, 1), (1, 1)] {
            let [bits, bound] = [bits, bound].map(|number| job.constant(ROWS, Scalar::int(word, number)));
            let masked = job.binary(Binary::And, words, bits);
            let tests = [Binary::Lt, Binary::Ne].map(|op| job.binary(op, masked, bound));
            tests.into_iter().for_each(|test| job.store(test));
        }
        assert_uses(&job, &["= inranges"]);
    }
}
