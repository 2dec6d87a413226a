//! Each way of finding slots and of counting them, against the interpreter.

use fastrand::Rng;
use gawky_cpu::InstructionSet;
use gawky_kernels::{Backend, BinsId, DType, Domain, Fold, HostBuffer, Interpreter, Op, Output, RegularBins, Scalar};

use crate::build::{Job, ROWS, cpu};

#[test]
fn a_float32_beside_an_edge_gets_its_exact_slot() {
    for (count, low, high) in [(100, 0.0, 200.0), (100, 0.0, 1.0), (7, -0.3, 1e-3), (300, -2.5, 2.5), (10, 1e3, 1.1e3)]
    {
        let bins = RegularBins { count, low, scale: f64::from(count) / (high - low) };
        // One value to a run, since a doubtful neighbour would get it the exact treatment.
        let mut job = Job::of_rows(1);
        job.arguments.bins.push(bins);
        for edge in bins.float32_edges() {
            for value in [edge.next_down(), edge, edge * 1.0001, edge * 0.9999] {
                let value = job.constant(ROWS, value);
                let slot = job.integer(ROWS, Op::Bin { value, bins: BinsId(0) });
                job.store(slot);
            }
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn a_masked_histogram_counts_only_what_passes_every_mask() {
    let mut rng = Rng::with_seed(6);
    for (length, indexes) in [(9i64, 0..9), (9, -2..12), (3000, -2..3005)] {
        let mut job = Job::of_rows(5003);
        let mut index = job.input(ROWS, (0..5003).map(|_| rng.i32(indexes.clone())).collect::<Vec<_>>());
        let (otherwise, param) = (job.constant(ROWS, -1i32), job.stage.add_param(DType::I64));
        job.arguments.params.push(length.into());
        for _ in 0..2 {
            let condition = job.input(ROWS, (0..5003).map(|_| rng.bool()).collect::<Vec<_>>());
            index = job.integer(ROWS, Op::Select { condition, then: index, otherwise });
            job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: None, length: param });
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn masks_of_every_density_count_sift_and_fill_histograms() {
    let mut rng = Rng::with_seed(6);
    for (percent, longest) in [(0, 5), (3, 5), (40, 3), (40, 90), (100, 9)] {
        let counts: Vec<usize> = (0..1500).map(|_| rng.usize(..longest)).collect();
        let items: usize = counts.iter().sum();
        let (mut job, lists) = Job::of_counts(&counts);
        let mask = HostBuffer::from_scalars(DType::Bool, (0..items).map(|_| Scalar::from(rng.u8(..100) < percent)));
        // Quarters are often on an edge, where an estimate must give way to the exact slot.
        let value = |_| if rng.u8(..50) == 0 { rng.i8(..) as f32 / 4.0 } else { 30.0 * rng.f32() - 5.0 };
        let (mask, value) = (job.input(lists, mask), job.input(lists, Vec::from_iter((0..items).map(value))));

        let filter = job.stage.add_domain(Domain::Filter { parent: lists, mask });
        let (kept, indicator) =
            (job.stage.add_value(filter, DType::F32, Op::Spread(value)), job.integer(lists, Op::Cast(mask)));
        let count = job.reduce(Fold::Sum, indicator);
        [kept, count].into_iter().for_each(|value| job.store(value));

        job.arguments.bins.push(RegularBins { count: 30, low: 0.0, scale: 1.5 });
        let (slot, nowhere) = (job.integer(lists, Op::Bin { value, bins: BinsId(0) }), job.constant(lists, -1i32));
        let masked = job.integer(lists, Op::Select { condition: mask, then: slot, otherwise: nowhere });
        for (index, length) in [(slot, 32i64), (masked, 32), (masked, 20), (slot, 5000)] {
            let length = job.param(length);
            job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: None, length });
        }
        job.assert_matches_interpreter();
    }
}

#[test]
fn many_entries_are_counted_in_pairs_or_by_bit_planes() {
    let mut rng = Rng::with_seed(9);
    // Values on an edge need the exact slot, and so many equal ones would overflow a cell.
    let value = |place| match rng.u8(..100) {
        _ if place < 280_000 => 7.3,
        0 => f32::NAN,
        1 => f32::from(rng.i8(..)),
        _ => 160.0 * rng.f32() - 9.0,
    };
    let mut job = Job::of_rows(350_013);
    let value = job.input(ROWS, Vec::from_iter((0..350_013).map(value)));
    for (bins, count) in (0..).zip([1, 100, 126, 127, 142]) {
        job.arguments.bins.push(RegularBins { count, low: 0.0, scale: 1.0 });
        let index = job.integer(ROWS, Op::Bin { value, bins: BinsId(bins) });
        let length = job.param(i64::from(count) + 2);
        job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: None, length });
    }
    let counts = |backend: &dyn Backend| {
        Vec::from_iter(job.run(backend).unwrap().iter().map(|counts| counts.as_slice::<i64>().to_vec()))
    };
    let expected = counts(&Interpreter::default());
    for &widest in InstructionSet::ALL {
        for morsel in [40_000, 400_000] {
            assert_eq!(counts(&cpu(2, Some(morsel), widest)), expected, "{widest:?}, morsel {morsel}");
        }
    }
}

#[test]
fn values_at_every_distance_from_an_edge_are_counted_in_their_exact_slots() {
    let mut rng = Rng::with_seed(2);
    for round in 0..40 {
        let (count, width) = (rng.u32(1..=[126, 126, 140, 600][round / 10]), 10f64.powf(6.0 * rng.f64() - 3.0));
        // Rounding grows with the distance from zero, until estimates are given up.
        let low = width * [0.0, -0.5 * f64::from(count), 300.0, -1700.0, 1700.0, 5000.0][round % 6] * rng.f64().sqrt();
        let bins = RegularBins { count, low, scale: 1.0 / width };
        let mut values = vec![f32::NEG_INFINITY; 5000];
        for edge in bins.float32_edges() {
            let near = (-3..=3).map(|step| (f64::from(edge) + f64::from(step) * width * 1e-5) as f32);
            // One to a block, since a doubtful neighbour would get it the exact treatment.
            for value in near.chain([edge.next_down(), edge.next_up()]) {
                values.push(value);
                values.extend([[f32::NAN, f32::MAX, f32::MIN, f32::INFINITY][rng.usize(..4)]; 64]);
            }
        }
        let mut job = Job::of_rows(values.len());
        job.arguments.bins.push(bins);
        let value = job.input(ROWS, values);
        let (index, length) = (job.integer(ROWS, Op::Bin { value, bins: BinsId(0) }), job.param(i64::from(count) + 2));
        job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: None, length });
        job.assert_matches_interpreter();
    }
}
