//! What the GPU back end promises beyond right answers to small stages: its costs, and work past a device's limits.

mod software_float64;
mod strategies;
mod watchdog;

use gawky_kernels::DType::{Bool, F32, I32, I64, U8};
use gawky_kernels::*;
use gawky_shaders::{Gpu, GpuOptions};

use crate::drivers::drivers;

const ROWS: DomainId = DomainId::ROWS;

/// The stand-in for CUDA is too slow for these sizes.
fn gpus(options: GpuOptions) -> impl Iterator<Item = Gpu> {
    let usable =
        drivers().into_iter().filter(|driver| !(driver.info().software && driver.info().kind == BackendKind::Cuda));
    usable.map(move |driver| Gpu::new(driver, options.clone()))
}

fn small(memory_budget: u64, largest_binding: u64) -> GpuOptions {
    GpuOptions { memory_budget: Some(memory_budget), largest_binding: Some(largest_binding), ..Default::default() }
}

#[derive(Default)]
struct Job {
    stage: Stage,
    arguments: Arguments,
}

impl Job {
    fn new(rows: usize) -> Job {
        Job { arguments: Arguments { rows: rows as u64, ..Default::default() }, ..Default::default() }
    }

    /// Rows of lists with these lengths.
    fn lists(lengths: impl IntoIterator<Item = i32>) -> (Job, DomainId) {
        let offsets: Vec<i64> = primitives::offsets(lengths).into_iter().map(|offset| offset as i64).collect();
        let mut job = Job::new(offsets.len() - 1);
        let offsets = job.input(offsets);
        let lists = job.stage.add_domain(Domain::Stored { parent: ROWS, offsets });
        (job, lists)
    }

    fn input<T: Native>(&mut self, elements: Vec<T>) -> InputId {
        self.arguments.inputs.push(HostBuffer::from(elements).into());
        self.stage.add_input(T::DTYPE)
    }

    fn column<T: Native>(&mut self, domain: DomainId, elements: impl Iterator<Item = T>) -> ValueId {
        let input = self.input(elements.collect());
        self.stage.add_value(domain, T::DTYPE, Op::Input(input))
    }

    fn param(&mut self, value: impl Into<Scalar>) -> ParamId {
        let value = value.into();
        self.arguments.params.push(value);
        self.stage.add_param(value.dtype())
    }

    /// On the domain of `beside`.
    fn value(&mut self, beside: ValueId, dtype: DType, op: Op) -> ValueId {
        self.stage.add_value(self.stage[beside].domain, dtype, op)
    }

    fn binary(&mut self, op: Binary, x: ValueId, y: ValueId) -> ValueId {
        self.value(x, op.result(self.stage[x].dtype), Op::Binary(op, x, y))
    }

    fn with(&mut self, op: Binary, x: ValueId, y: impl Into<Scalar>) -> ValueId {
        let y = Op::Param(self.param(y));
        let y = self.value(x, self.stage[x].dtype, y);
        self.binary(op, x, y)
    }

    fn reduce(&mut self, fold: Fold, value: ValueId) -> ValueId {
        let Value { domain, dtype, .. } = self.stage[value];
        self.stage.add_value(self.stage[domain].parent().unwrap(), dtype, Op::Reduce { fold, value })
    }

    fn store(&mut self, value: ValueId) {
        self.stage.outputs.push(Output::Values(value));
    }

    fn resident(&self, gpu: &Gpu) -> Result<Arguments> {
        let inputs = self.arguments.inputs.iter().map(|input| gpu.upload(input.host()?));
        Ok(Arguments { inputs: inputs.collect::<Result<_>>()?, ..self.arguments.clone() })
    }

    fn run(&self, backend: &dyn Backend) -> Result<Vec<HostBuffer>> {
        backend.download(&backend.run(&self.stage, &self.arguments)?)
    }

    /// With inputs on the host, and then on the device if they fit.
    fn assert_matches_the_interpreter(&self, options: GpuOptions) -> Result<()> {
        let expected = self.run(&Interpreter::default())?;
        for gpu in gpus(options) {
            assert!(self.run(&gpu)? == expected, "on {}", gpu.info().name);
            if let Ok(arguments) = self.resident(&gpu) {
                assert!(gpu.download(&gpu.run(&self.stage, &arguments)?)? == expected, "on {}", gpu.info().name);
            }
            assert!(Some(gpu.counters().peak_bytes.get()) <= gpu.info().memory_budget);
        }
        Ok(())
    }
}

fn scrambled(count: usize, modulus: i32) -> impl Iterator<Item = i32> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(move |_| rng.i32(0..modulus))
}

#[test]
fn a_masked_sum_of_short_lists_is_one_launch_and_no_read_back() -> Result<()> {
    let (mut job, lists) = Job::lists((0..3000).map(|row| row % 7));
    let x = job.column(lists, scrambled(9000, 100));
    let mask = job.with(Binary::Lt, x, 50);
    let survivors = job.stage.add_domain(Domain::Filter { parent: lists, mask });
    let kept = job.stage.add_value(survivors, I32, Op::Spread(x));
    let each = job.reduce(Fold::Sum, kept);
    let sum = job.reduce(Fold::Sum, each);
    job.store(sum);
    for gpu in gpus(GpuOptions::default()) {
        let mut arguments = job.resident(&gpu)?;
        for cut in [10, 20] {
            arguments.params[0] = cut.into();
            gpu.run(&job.stage, &arguments)?;
        }
        let Counters { launches, readbacks, compilations, .. } = gpu.counters();
        assert_eq!([launches, readbacks, compilations].map(Counter::get), [2, 0, 1]);
    }
    job.assert_matches_the_interpreter(GpuOptions::default())
}

#[test]
fn triplets_are_reduced_without_being_stored() -> Result<()> {
    let (mut job, lists) = Job::lists([100; 40]);
    let x = job.column(lists, (0..4000).map(|position| position % 100));
    let items = job.stage.add_value(ROWS, I32, Op::Count(lists));
    let triplets = job.stage.add_domain(Domain::Choose { parent: ROWS, items, n: 3 });
    let [a, b, c] = [0, 1, 2].map(|slot| {
        let local = job.stage.add_value(triplets, I32, Op::Slot(slot));
        job.stage.add_value(triplets, I32, Op::Pick { from: x, within: ROWS, local })
    });
    let sum = [b, c].into_iter().fold(a, |sum, item| job.binary(Binary::Add, sum, item));
    let off = job.with(Binary::Sub, sum, 400);
    let distance = job.value(off, I32, Op::Unary(Unary::Abs, off));
    let nearest = job.reduce(Fold::Min, distance);
    job.store(nearest);
    job.stage.outputs.push(Output::Total { fold: Fold::Max, value: sum });
    for gpu in gpus(GpuOptions::default()) {
        assert_eq!(job.run(&gpu)?, [vec![106; 40].into(), vec![294].into()]);
        assert!(gpu.counters().peak_bytes.get() < 100_000, "there are 6,468,000 triplets");
    }
    Ok(())
}

#[test]
fn one_long_list_among_short_ones_is_summed_accurately_and_sorted() -> Result<()> {
    const LONG: i32 = 1_000_000;
    let (mut job, lists) = Job::lists([0, 3, LONG, 0, 3]);
    let tenth = job.column(lists, (0..LONG + 6).map(|_| 0.1f32));
    let sums = job.reduce(Fold::Sum, tenth);
    let running = job.value(tenth, F32, Op::Scan { fold: Fold::Sum, value: tenth });
    let key = job.column(lists, (0..LONG + 6).map(|position| -position / 2));
    let order = job.value(key, I32, Op::ArgSort { first: Extreme::Min, key });
    let sorted = job.value(key, I32, Op::Pick { from: key, within: ROWS, local: order });
    job.stage.outputs = [sums, running, sorted].map(Output::Values).to_vec();
    job.stage.outputs.push(Output::Total { fold: Fold::Sum, value: tenth });
    for gpu in gpus(GpuOptions::default()) {
        let outputs = job.run(&gpu)?;
        let sums = [outputs[0].get(2), outputs[1].get(LONG as usize + 2), outputs[3].get(0)];
        for (sum, items) in sums.into_iter().zip([LONG, LONG, LONG + 6]) {
            assert!((sum.as_float() / f64::from(items) - 0.1).abs() < 2e-7, "{sum} from {items} items");
        }
        assert!(
            outputs[2].as_slice::<i32>()[3..][..LONG as usize].iter().copied().eq((3..LONG + 3).rev().map(|x| -x / 2))
        );
    }
    Ok(())
}

#[test]
fn survivors_of_short_lists_may_be_picked_in_any_order() -> Result<()> {
    let (mut job, lists) = Job::lists([9, 0, 30, 4]);
    let x = job.column(lists, scrambled(43, 100));
    let mask = job.with(Binary::Lt, x, 60);
    let survivors = job.stage.add_domain(Domain::Filter { parent: lists, mask });
    let from = job.stage.add_value(survivors, I32, Op::Spread(x));
    // Like the interpreter, a GPU gives 0 for a place past the last survivor.
    let local = job.column(lists, scrambled(43, 12));
    let picked = job.value(x, I32, Op::Pick { from, within: ROWS, local });
    job.store(picked);
    job.assert_matches_the_interpreter(GpuOptions::default())
}

#[test]
fn hundreds_of_inputs_and_outputs_need_only_a_few_bindings() -> Result<()> {
    let mut job = Job::new(9);
    let mut sum = job.column(ROWS, 0..9);
    for column in 0..300 {
        let narrow = job.column(ROWS, (0..9).map(|row| (row * column) as u8));
        let wide = job.value(narrow, DType::U32, Op::Cast(narrow));
        let wide = job.value(wide, I32, Op::Cast(wide));
        sum = job.binary(Binary::Add, sum, wide);
        job.store(narrow);
    }
    job.store(sum);
    job.assert_matches_the_interpreter(GpuOptions { bindings: Some(6), ..Default::default() })
}

#[test]
fn a_long_chain_is_cut_into_a_few_kernels() -> Result<()> {
    let (mut job, lists) = Job::lists([2, 0, 1]);
    let mut x = job.column(lists, 1..4);
    for _ in 0..1000 {
        let twice = job.binary(Binary::Add, x, x);
        let half = job.with(Binary::Shr, twice, 1);
        x = job.with(Binary::Add, half, 1);
    }
    job.store(x);
    for gpu in gpus(GpuOptions::default()) {
        assert_eq!(job.run(&gpu)?, [vec![1001, 1002, 1003].into()]);
        assert!((2..=12).contains(&gpu.counters().launches.get()), "{:?}", gpu.counters());
    }
    Ok(())
}

#[test]
fn long_chains_of_filters_and_of_gathers_do_not_nest_without_end() -> Result<()> {
    let (mut job, lists) = Job::lists([60, 0, 90]);
    let mut x = job.column(lists, 0..150);
    let (count, place) = (job.stage.add_value(ROWS, I32, Op::Count(lists)), job.value(x, I32, Op::Local));
    let (count, next) = (job.value(x, I32, Op::Spread(count)), job.with(Binary::Add, place, 1));
    let local = job.binary(Binary::Mod, next, count);
    for _ in 0..140 {
        x = job.value(x, I32, Op::Pick { from: x, within: ROWS, local });
    }
    for unwanted in 0..140 {
        let mask = job.with(Binary::Ne, x, unwanted);
        let survivors = job.stage.add_domain(Domain::Filter { parent: job.stage[x].domain, mask });
        x = job.stage.add_value(survivors, I32, Op::Spread(x));
    }
    job.store(x);
    job.assert_matches_the_interpreter(GpuOptions::default())
}

#[test]
fn an_expansion_that_outgrows_its_room_is_scattered_once() -> Result<()> {
    let mut job = Job::new(5000);
    let counts = job.column(ROWS, (0..5000).map(|row| if row % 1000 == 999 { 3000 } else { row % 40 }));
    let lists = job.stage.add_domain(Domain::Expand { parent: ROWS, counts });
    let (index, length) = (job.stage.add_value(lists, I32, Op::Local), job.param(50i64));
    job.stage.outputs = vec![Output::Offsets(counts), Output::Values(index)];
    job.stage.outputs.extend([counts, index].map(|index| Output::Scatter {
        fold: Fold::Sum,
        index,
        weight: None,
        length,
    }));
    job.assert_matches_the_interpreter(GpuOptions::default())?;
    job.assert_matches_the_interpreter(small(1 << 17, 1 << 14))
}

#[test]
fn gathers_scatters_and_outputs_may_exceed_the_budget() -> Result<()> {
    let mut job = Job::new(30_001);
    let index = job.column(ROWS, scrambled(30_001, 20_000));
    let from = job.input(scrambled(20_000, 256).map(|x| x as u8).collect());
    let taken = job.value(index, U8, Op::Take { from, index });
    let (weight, length) = (job.value(index, I64, Op::Position), job.param(19_000i64));
    let odd = job.with(Binary::And, index, 1);
    let odd = job.value(odd, Bool, Op::Cast(odd));
    job.stage.outputs = [taken, weight, odd].map(Output::Values).to_vec();
    job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: Some(weight), length });
    job.stage.outputs.push(Output::Total { fold: Fold::Sum, value: weight });
    job.assert_matches_the_interpreter(small(1 << 16, 1 << 13))?;
    job.assert_matches_the_interpreter(small(1 << 24, 1 << 13))
}

#[test]
fn a_crowded_slot_of_a_large_target_is_summed_in_each_workgroup() -> Result<()> {
    // Added to the target one at a time, most ones would be rounded away beside the large weights.
    const LARGE: f32 = (1 << 24) as f32;
    let mut job = Job::new(400_000);
    let index = job.column(ROWS, (0..400_000).map(|row| if row % 1000 == 999 { row / 100 } else { 0 }));
    let weight = job.column(ROWS, (0..400_000).map(|row| if row % 200_000 == 0 { LARGE } else { 1.0 }));
    let length = job.param(5000i64);
    job.stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: Some(weight), length });
    let expected = job.run(&Interpreter::default())?;
    for gpu in gpus(GpuOptions::default()) {
        let outputs = job.run(&gpu)?;
        let [got, expected] = [&outputs, &expected].map(|outputs| outputs[0].as_slice::<f32>());
        assert!((got[0] - expected[0]).abs() < 50_000.0, "{} on {}", got[0], gpu.info().name);
        assert!(got[1..] == expected[1..], "on {}", gpu.info().name);
    }
    Ok(())
}

#[test]
fn whole_quotients_are_exact() -> Result<()> {
    for dtype in [F32, DType::F64] {
        let mut job = Job::new(90_000);
        let divisor = job.column(ROWS, (0..90_000).map(|row| 1 + row % 300));
        let multiple = job.column(ROWS, (0..90_000).map(|row| (1 + row % 300) * (row / 300 - 100)));
        let [x, y] = [multiple, divisor].map(|whole| job.value(whole, dtype, Op::Cast(whole)));
        let quotient = job.binary(Binary::Div, x, y);
        job.store(quotient);
        let expected = job.run(&Interpreter::default())?;
        for gpu in gpus(GpuOptions::default()) {
            assert!(job.run(&gpu)? == expected, "{dtype} on {}", gpu.info().name);
        }
    }
    Ok(())
}

#[test]
fn only_a_single_oversize_row_is_refused() -> Result<()> {
    for (longest, fits) in [(1000, true), (1100, false)] {
        let (mut job, lists) = Job::lists([900, 900, longest, 900]);
        let x = job.column(lists, 0..3800);
        job.store(x);
        for gpu in gpus(small(1 << 20, 4096)) {
            match job.run(&gpu) {
                Err(Failure::Unsupported(cause)) => assert!(!fits && cause.contains("4400 bytes"), "{cause}"),
                outputs => assert!(fits && outputs? == job.run(&Interpreter::default())?),
            }
        }
    }
    Ok(())
}

#[test]
fn offsets_computed_on_the_device_define_lists_without_being_downloaded() -> Result<()> {
    let mut first = Job::new(20_000);
    let counts = first.column(ROWS, scrambled(20_000, 5));
    first.stage.outputs.push(Output::Offsets(counts));
    let (mut second, lists) = Job::lists(scrambled(20_000, 5));
    let local = second.stage.add_value(lists, I32, Op::Local);
    let sums = second.reduce(Fold::Sum, local);
    second.store(sums);
    for gpu in gpus(GpuOptions::default()) {
        let inputs = gpu.run(&first.stage, &first.arguments)?;
        let outputs = gpu.run(&second.stage, &Arguments { inputs, ..second.arguments.clone() })?;
        assert!(gpu.counters().bytes_downloaded.get() < 100);
        assert_eq!(gpu.download(&outputs)?, second.run(&Interpreter::default())?);
    }
    Ok(())
}

#[test]
fn a_mask_of_rounded_floats_is_computed_by_one_kernel() -> Result<()> {
    let (mut job, lists) = Job::lists([3, 0, 2]);
    let x = job.column(lists, (0..5).map(|x| x as f32));
    let sine = job.value(x, F32, Op::Unary(Unary::Sin, x));
    let mask = job.with(Binary::Lt, sine, 0.5f32);
    let survivors = job.stage.add_domain(Domain::Filter { parent: lists, mask });
    let (ones, kept) = (job.value(mask, I32, Op::Cast(mask)), job.stage.add_value(survivors, F32, Op::Spread(x)));
    let counts = job.reduce(Fold::Sum, ones);
    job.stage.outputs = vec![Output::Offsets(counts), Output::Values(kept)];
    for gpu in gpus(GpuOptions::default()) {
        assert_eq!(gpu.kernels(&job.stage)?.iter().filter(|kernel| kernel.source.contains("sin_f32")).count(), 1);
    }
    job.assert_matches_the_interpreter(GpuOptions::default())
}
