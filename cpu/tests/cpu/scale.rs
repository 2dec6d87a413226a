//! Sizes that the interpreter cannot reach, and input that is wrong.

use gawky_cpu::{Cpu, CpuOptions, InstructionSet};
use gawky_kernels::{Backend, Binary, DType, Domain, DomainId, Failure, Fold, Op, Output, Unary};

use crate::build::{Job, ROWS, cpu};

fn default_cpu() -> Cpu {
    Cpu::new(CpuOptions::default()).unwrap()
}

fn expanded(counts: Vec<i32>) -> (Job, DomainId) {
    let mut job = Job::of_rows(counts.len());
    let counts = job.input(ROWS, counts);
    let lists = job.stage.add_domain(Domain::Expand { parent: ROWS, counts });
    (job, lists)
}

#[test]
fn twenty_million_float32_ones_sum_exactly() {
    let (mut job, lists) = expanded(vec![20_000_000]);
    let value = job.constant(lists, 1f32);
    let sum = job.reduce(Fold::Sum, value);
    job.stage.outputs = vec![Output::Values(sum), Output::Total { fold: Fold::Sum, value }];
    assert_eq!(job.run(&default_cpu()).unwrap(), [vec![2e7f32].into(), vec![2e7f32].into()]);
}

#[test]
fn triplets_are_never_stored() {
    const LISTS: usize = 100;
    let (mut job, lists) = Job::of_counts(&[100; LISTS]);
    let x = job.input(lists, (0..100 * LISTS as i32).map(|i| i % 100).collect::<Vec<_>>());
    let (tuples, slots) = job.choose(lists, 3);
    let (sum, goal) = (job.sum_of_members(x, &slots), job.constant(tuples, 400i32));
    let miss = job.binary(Binary::Sub, sum, goal);
    let miss = job.like(miss, Op::Unary(Unary::Abs, miss));
    let least = job.reduce(Fold::Min, miss);
    job.store(least);

    let cpu = default_cpu();
    assert_eq!(job.run(&cpu).unwrap(), [vec![106; LISTS].into()]);
    assert!(cpu.counters().peak_bytes.get() < 100_000);
}

#[test]
fn offsets_may_pass_32_bits() {
    let counts = [i32::MAX, 5, i32::MAX, 7, i32::MAX];
    let (mut job, lists) = Job::of_counts(&counts.map(|count| count as usize));
    let count = job.integer(ROWS, Op::Count(lists));
    job.stage.outputs = vec![Output::Values(count), Output::Offsets(count)];
    let offsets = job.arguments.inputs[0].host().unwrap().clone();
    assert_eq!(job.run(&default_cpu()).unwrap(), [counts.to_vec().into(), offsets]);
}

#[test]
#[ignore = "visits four billion elements"]
fn all_rows_together_may_hold_more_than_32_bits_count() {
    let (mut job, lists) = expanded(vec![i32::MAX, 5, i32::MAX, 7]);
    let value = job.constant(lists, true);
    let indicator = job.stage.add_value(lists, DType::I64, Op::Cast(value));
    let counts = job.reduce(Fold::Sum, indicator);
    job.stage.outputs.push(Output::Total { fold: Fold::Sum, value: counts });
    assert_eq!(job.run(&default_cpu()).unwrap(), [vec![(1i64 << 32) + 10].into()]);
}

#[test]
fn one_row_past_31_bits_is_refused() {
    let (mut job, lists) = expanded(vec![1, 70_000]);
    let counts = job.constant(lists, 70_000i32);
    let inner = job.stage.add_domain(Domain::Expand { parent: lists, counts });
    let value = job.integer(inner, Op::Local);
    job.stage.outputs.push(Output::Total { fold: Fold::Max, value });
    assert!(matches!(job.run(&default_cpu()), Err(Failure::Limit(cause)) if cause.contains("row 1 ")));
}

#[test]
fn an_output_of_petabytes_is_refused_at_once() {
    let (mut job, lists) = expanded(vec![i32::MAX; 100_000]);
    let value = job.constant(lists, 1f64);
    job.store(value);
    assert!(matches!(job.run(&default_cpu()), Err(Failure::OutOfMemory(_))));
}

#[test]
fn offsets_out_of_order_are_refused_wherever_the_rows_are_cut() {
    for (place, offset) in [(0, 1), (7, -3), (7, 1 << 40), (8, 2), (19, 41), (20, 41)] {
        let mut offsets: Vec<i64> = (0..=20).map(|list| 2 * list).collect();
        offsets[place] = offset;
        let (mut job, lists) = Job::of_offsets(offsets);
        let x = job.input(lists, vec![1i32; 40]);
        let sums = job.reduce(Fold::Sum, x);
        job.store(sums);
        for morsel in [1, 3, 7, 100] {
            let result = job.run(&cpu(2, Some(morsel), InstructionSet::Avx512));
            assert!(matches!(result, Err(Failure::Invalid(_))), "{offset} at {place}, morsel {morsel}: {result:?}");
        }
    }
}
