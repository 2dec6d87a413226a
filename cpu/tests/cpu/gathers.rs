//! Gathers by an index, for each way in which an index moves through its source.

use fastrand::Rng;
use gawky_cpu::InstructionSet;
use gawky_kernels::{Backend, Binary, DType, Fold, HostBuffer, Op, Output, Unary, ValueId};

use crate::build::{Job, ROWS, cpu};

/// A take as users' indexing makes it, and where its index is in range.
fn index(job: &mut Job, source: Vec<i64>, index: Vec<i64>) -> [ValueId; 2] {
    let (zero, length) = (job.constant(ROWS, 0i64), job.constant(ROWS, source.len() as i64));
    job.arguments.inputs.push(HostBuffer::from(source).into());
    let (from, index) = (job.stage.add_input(DType::I64), job.input(ROWS, index));
    let (condition, then) = (job.binary(Binary::Lt, index, zero), job.binary(Binary::Add, index, length));
    let place = job.like(index, Op::Select { condition, then, otherwise: index });
    let (above, below) = (job.binary(Binary::Le, zero, place), job.binary(Binary::Lt, place, length));
    [job.like(place, Op::Take { from, index: place }), job.binary(Binary::And, above, below)]
}

fn require(job: &mut Job, holds: ValueId) {
    let value = job.like(holds, Op::Unary(Unary::Not, holds));
    job.stage.outputs.push(Output::Total { fold: Fold::Max, value });
}

/// Where its check fails, an element may be anything, and is not stored.
fn indexing(source: Vec<i64>, places: Vec<i64>) -> Job {
    let (mut job, len) = (Job::of_rows(places.len()), source.len() as i64);
    let are_in_range = places.iter().all(|place| (-len..len).contains(place));
    let ([taken, inside], otherwise) = (index(&mut job, source, places), job.constant(ROWS, 0i64));
    require(&mut job, inside);
    let kept = job.like(taken, Op::Select { condition: inside, then: taken, otherwise });
    job.store(if are_in_range { taken } else { kept });
    job
}

#[test]
fn an_index_is_checked_even_if_only_another_check_reads_what_it_takes() {
    let mut job = Job::of_rows(3);
    let [flag, flag_is_inside] = index(&mut job, vec![1, 1], vec![0, 2, 1]);
    let ([taken, inside], zero) = (index(&mut job, vec![7, 8], vec![1, 0, 1]), job.constant(ROWS, 0i64));
    let is_missing = job.binary(Binary::Eq, flag, zero);
    let holds = job.binary(Binary::Or, is_missing, inside);
    [flag_is_inside, holds].into_iter().for_each(|holds| require(&mut job, holds));
    job.store(taken);
    job.assert_matches_interpreter();
}

#[test]
fn an_index_that_was_guessed_to_be_in_range_may_count_from_the_end_or_fail_its_check() {
    let mut rng = Rng::with_seed(1);
    // The sources stay in each level of cache, and in none.
    for len in [1, 900, 200_000, 2_200_000] {
        for odd in [0, len - 1, -1, -len, len, -len - 1, i64::MAX, i64::MIN] {
            let mut index = Vec::from_iter((0..20_001).map(|_| rng.i64(0..len)));
            index[[0, 20_000, rng.usize(..20_000)][rng.usize(..3)]] = odd;
            let job = indexing(Vec::from_iter((0..len).map(|place| 3 * place + 1)), index);
            let source = cpu(1, None, InstructionSet::Baseline).kernels(&job.stage).unwrap().remove(0).source;
            assert!(source.contains("guessed to be in range") && !source.contains("total"), "{source}");
            job.assert_matches_interpreter();
        }
    }
    indexing(Vec::new(), vec![0; 100]).assert_matches_interpreter();
}

#[test]
fn picks_at_every_density_read_their_own_lists() {
    let mut rng = Rng::with_seed(1);
    for longest in [1, 2, 3, 5, 7, 9, 30] {
        // Now and then a list is too long for any window.
        let counts = Vec::from_iter((0..3000).map(|_| if rng.u8(..) == 0 { 150 } else { rng.usize(1..=longest) }));
        let (mut job, lists) = Job::of_counts(&counts);
        let local = job.input(ROWS, Vec::from_iter(counts.iter().map(|&count| rng.i32(0..count as i32))));
        for _ in 0..5 {
            let column = job.input(lists, Vec::from_iter((0..counts.iter().sum()).map(|_: usize| rng.f32())));
            let picked = job.pick(column, local);
            job.store(picked);
        }
        job.assert_matches_interpreter();
    }
}
