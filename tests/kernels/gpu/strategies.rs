//! The strategies for medium lists, masks and sorts, where they meet each other and the edges of their tiles.

use super::*;

/// Mostly short lists, with some around the sizes of subgroups and a few of up to `longest`.
fn skewed(rows: usize, longest: i32) -> impl Iterator<Item = i32> {
    let length = move |(row, draw)| match row % 40 {
        0 => draw % longest,
        1..=3 => draw % 140,
        _ => draw % 4,
    };
    scrambled(rows, 1 << 20).enumerate().map(length)
}

fn lists_of(lengths: impl Iterator<Item = i32>) -> (Job, DomainId, usize) {
    let lengths: Vec<i32> = lengths.collect();
    let (job, lists) = Job::lists(lengths.iter().copied());
    (job, lists, lengths.iter().sum::<i32>() as usize)
}

fn both_strategies() -> [GpuOptions; 2] {
    [true, false].map(|subgroups| GpuOptions { subgroups: Some(subgroups), ..Default::default() })
}

#[test]
fn the_switch_leaves_subgroups_out_of_every_kernel() -> Result<()> {
    let (mut job, lists) = Job::lists([2, 1]);
    let x = job.column(lists, 0..3);
    let running = job.value(x, I32, Op::Scan { fold: Fold::Sum, value: x });
    let sums = job.reduce(Fold::Sum, running);
    job.stage.outputs.push(Output::Offsets(sums));
    for options in both_strategies() {
        for driver in drivers() {
            let expected = options.subgroups == Some(true) && driver.capabilities().subgroups.is_some();
            let kernels = Gpu::new(driver, options.clone()).kernels(&job.stage)?;
            let shuffles =
                |kernel: &Kernel| kernel.source.contains("subgroupShuffle") || kernel.source.contains("__shfl");
            assert_eq!(kernels.iter().any(shuffles), expected);
        }
    }
    Ok(())
}

#[test]
fn folds_of_medium_lists_feed_each_other_under_filters() -> Result<()> {
    let (mut job, lists, elements) = lists_of(skewed(700, 900));
    let x = job.column(lists, scrambled(elements, 1000));
    let greatest = job.reduce(Fold::Max, x);
    let spread = job.value(x, I32, Op::Spread(greatest));
    let gap = job.binary(Binary::Sub, spread, x);
    let (gaps, is_near) = (job.reduce(Fold::Sum, gap), job.with(Binary::Lt, gap, 300));
    let best = job.value(gaps, I32, Op::ArgReduce { extreme: Extreme::Min, value: x, mask: Some(is_near) });

    // Pairs of the first items of some rows, and their running total.
    let parity = job.with(Binary::And, gaps, 1);
    let mask = job.with(Binary::Eq, parity, 0);
    let chosen = job.stage.add_domain(Domain::Filter { parent: ROWS, mask });
    let count = job.value(gaps, I32, Op::Count(lists));
    let few = job.with(Binary::Minimum, count, 40);
    let items = job.stage.add_value(chosen, I32, Op::Spread(few));
    let pairs = job.stage.add_domain(Domain::Choose { parent: chosen, items, n: 2 });
    let [a, b] = [0, 1].map(|slot| {
        let local = job.stage.add_value(pairs, I32, Op::Slot(slot));
        job.value(local, I32, Op::Pick { from: gap, within: ROWS, local })
    });
    let pair = job.binary(Binary::Xor, a, b);
    let running = job.value(pair, I32, Op::Scan { fold: Fold::Sum, value: pair });
    let per_chosen = job.reduce(Fold::Min, pair);
    let per_row = job.reduce(Fold::Sum, per_chosen);
    let is_odd = job.value(pair, Bool, Op::Cast(pair));
    job.stage.outputs = [gaps, best, is_near, running, is_odd, per_chosen, per_row].map(Output::Values).to_vec();
    both_strategies().into_iter().try_for_each(|options| job.assert_matches_the_interpreter(options))
}

#[test]
fn masks_that_read_their_lists_give_offsets_across_blocks() -> Result<()> {
    let (mut job, lists, elements) = lists_of(skewed(3000, 1500));
    let (x, cut) = (job.column(lists, scrambled(elements, 100)), job.column(ROWS, scrambled(3000, 130)));
    let cut = job.value(x, I32, Op::Spread(cut));
    let mask = job.binary(Binary::Lt, x, cut);
    let survivors = job.stage.add_domain(Domain::Filter { parent: lists, mask });
    let (ones, kept) = (job.value(mask, I32, Op::Cast(mask)), job.stage.add_value(survivors, I32, Op::Spread(x)));
    let counts = job.reduce(Fold::Sum, ones);
    job.stage.outputs = vec![Output::Offsets(counts), Output::Values(kept)];
    job.assert_matches_the_interpreter(GpuOptions::default())?;
    job.assert_matches_the_interpreter(small(1 << 22, 1 << 15))
}

#[test]
fn a_medium_list_s_float_sums_are_accurate_and_do_not_depend_on_its_neighbours() -> Result<()> {
    const LENGTH: usize = 8000;
    let sums_after = |before: i32, gpu: &Gpu| {
        let (mut job, lists) = Job::lists([before, 5, 27, 100, LENGTH as i32]);
        let varied = scrambled(132, 1000).map(|x| x as f32 / 7.0);
        let x = job.column(lists, (0..before).map(|_| 1.0).chain(varied).chain([0.1f32; LENGTH]));
        let (sums, running) = (job.reduce(Fold::Sum, x), job.value(x, F32, Op::Scan { fold: Fold::Sum, value: x }));
        job.stage.outputs = [sums, running].map(Output::Values).to_vec();
        let outputs = job.run(gpu)?;
        Ok([outputs[0].as_slice::<f32>()[1..].to_vec(), outputs[1].as_slice::<f32>()[before as usize..].to_vec()])
    };
    let has_subgroups = drivers().into_iter().filter(|driver| driver.capabilities().subgroups.is_some());
    for gpu in has_subgroups.map(|driver| Gpu::new(driver, both_strategies()[0].clone())) {
        let first = sums_after(0, &gpu)?;
        for total in first.iter().map(|sums| sums[sums.len() - 1]) {
            assert!((total / 800.0 - 1.0).abs() < 1e-6, "{total} on {}", gpu.info().name);
        }
        for before in [1, 3, 30, 61] {
            assert!(sums_after(before, &gpu)? == first, "after {before} items on {}", gpu.info().name);
        }
    }
    Ok(())
}

#[test]
fn lists_on_both_sides_of_a_tile_s_length_are_sorted_stably() -> Result<()> {
    let lengths = [3, 2049, 2048, 0, 2047, 1, 30_000, 2100, 2200, 40, 1025, 1024, 9000, 2];
    let (mut job, lists, elements) = lists_of(lengths.into_iter().chain(skewed(400, 5000)));
    // Every byte of a key varies, and most keys have equals.
    let narrow = job.column(lists, scrambled(elements, 3000).map(|x| x.wrapping_mul(0x3779_b1a5)));
    let wide = job.column(lists, scrambled(elements, 3000).map(|x| i64::from(x).wrapping_mul(0x1e37_79b9_7f4a_7c15)));
    for (first, key) in [(Extreme::Min, narrow), (Extreme::Max, wide)] {
        let order = job.value(key, I32, Op::ArgSort { first, key });
        job.store(order);
    }
    job.assert_matches_the_interpreter(GpuOptions::default())?;
    // With few workgroups, whole long lists lie inside one chunk.
    job.assert_matches_the_interpreter(GpuOptions { workgroups: Some(2), threads: Some(128), ..Default::default() })
}

/// Rows of very unequal work: the pairs of those that have three items or more, over four values that are costly.
fn pairs_of_costly_items(lengths: impl Iterator<Item = i32>) -> Job {
    let (mut job, lists, elements) = lists_of(lengths);
    let (x, count) = (job.column(lists, scrambled(elements, 1000)), job.stage.add_value(ROWS, I32, Op::Count(lists)));
    let (mask, power) = (job.with(Binary::Lt, count, 3), job.with(Binary::And, x, 3));
    let mask = job.value(mask, Bool, Op::Unary(Unary::Not, mask));
    let chosen = job.stage.add_domain(Domain::Filter { parent: ROWS, mask });
    let items = job.stage.add_value(chosen, I32, Op::Spread(count));
    let pairs = job.stage.add_domain(Domain::Choose { parent: chosen, items, n: 2 });
    let slots = [0, 1].map(|slot| job.stage.add_value(pairs, I32, Op::Slot(slot)));
    let mut term = slots[0];
    for shift in 0..4 {
        let base = job.with(Binary::Add, x, shift);
        let from = job.binary(Binary::Pow, base, power);
        for (local, op) in slots.into_iter().zip([Binary::Add, Binary::Xor]) {
            let member = job.value(local, I32, Op::Pick { from, within: ROWS, local });
            let (scaled, offset) = (job.with(Binary::Mul, term, 31), job.with(Binary::Sub, member, shift));
            term = job.binary(op, scaled, offset);
        }
    }
    let per_chosen = job.reduce(Fold::Sum, term);
    let per_row = job.reduce(Fold::Sum, per_chosen);
    job.stage.outputs = vec![Output::Values(per_row), Output::Total { fold: Fold::Max, value: per_row }];
    job
}

#[test]
fn rows_that_are_sorted_by_their_work_keep_their_own_results() -> Result<()> {
    for driver in drivers() {
        let kernels = Gpu::new(driver, GpuOptions::default()).kernels(&pairs_of_costly_items([3].into_iter()).stage)?;
        for name in ["regroup", "records"] {
            assert!(kernels.iter().any(|kernel| kernel.source.contains(name)), "no kernel has `{name}`");
        }
    }
    // Some rows have more items than there are classes of work, and the last tile is partly empty.
    let length = |(row, draw)| if row % 500 == 7 { 60 + draw } else { draw * draw / 12 };
    for (rows, workgroups) in [(1, 8), (300, 8), (5000, 1), (5000, 3)] {
        let job = pairs_of_costly_items(scrambled(rows, 12).enumerate().map(length));
        for options in both_strategies() {
            job.assert_matches_the_interpreter(GpuOptions { workgroups: Some(workgroups), ..options })?;
        }
    }
    Ok(())
}

#[test]
fn a_float32_gets_its_exact_slot_at_any_distance_from_an_edge() -> Result<()> {
    let ranges: [(u32, f64, f64); 8] = [
        (100, 0.0, 200.0),
        (7, -0.3, 0.4),
        (1, -1.0, 1.0),
        (3000, 0.1, 1e4),
        (50, 1e4, 1e4 + 0.7),
        (50, 1e7, 1e7 + 20.0),
        (10, -1e-40, 1e-40),
        (10, -3e38, 3e38),
    ];
    for (count, low, high) in ranges {
        let bins = RegularBins { count, low, scale: f64::from(count) / (high - low) };
        let mut values = vec![0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, f32::MIN];
        for edge in bins.float32_edges() {
            values.extend([edge, edge.next_down(), edge.next_up()]);
            let gaps = (1..24).map(|halvings| 0.5f64.powi(halvings) / bins.scale);
            values.extend(gaps.flat_map(|gap| [-gap, gap].map(|gap| (f64::from(edge) + gap) as f32)));
        }
        let mut job = Job::new(values.len());
        let value = job.column(ROWS, values.into_iter());
        job.arguments.bins.push(bins);
        let slot = job.value(value, I32, Op::Bin { value, bins: BinsId(0) });
        job.store(slot);
        job.assert_matches_the_interpreter(GpuOptions::default())?;
    }
    Ok(())
}
