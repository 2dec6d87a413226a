//! Work that takes no memory is still cut into launches that a watchdog would allow.

use super::*;

const WORK: u64 = 1 << 20;

fn watched() -> GpuOptions {
    GpuOptions { watchdog_work: Some(WORK), ..Default::default() }
}

/// The greatest value of a domain, and a count of its values.
fn summarise(job: &mut Job, index: ValueId) {
    let length = job.param(20i64);
    job.stage.outputs = vec![
        Output::Total { fold: Fold::Max, value: index },
        Output::Scatter { fold: Fold::Sum, index, weight: None, length },
    ];
}

fn triplets(lengths: impl IntoIterator<Item = i32>) -> Job {
    let (mut job, lists) = Job::lists(lengths);
    let items = job.stage.add_value(ROWS, I32, Op::Count(lists));
    let triplets = job.stage.add_domain(Domain::Choose { parent: ROWS, items, n: 3 });
    let last = job.stage.add_value(triplets, I32, Op::Slot(2));
    summarise(&mut job, last);
    job
}

/// Nothing on the host bounds these counts, and the guess at them is far too low.
fn expansion() -> Job {
    let mut job = Job::new(5000);
    let counts = job.column(ROWS, (0..5000).map(|row| if row < 4000 { 1 } else { 400 }));
    let lists = job.stage.add_domain(Domain::Expand { parent: ROWS, counts });
    let local = job.stage.add_value(lists, I32, Op::Local);
    summarise(&mut job, local);
    job
}

#[test]
fn too_much_work_becomes_several_short_launches() -> Result<()> {
    for (job, positions) in [(triplets([40; 40]), 395_200), (triplets([6; 20_000]), 400_000), (expansion(), 404_000)] {
        let expected = job.run(&Interpreter::default())?;
        for gpu in gpus(GpuOptions::default()) {
            assert_eq!(job.run(&gpu)?, expected);
            assert!(gpu.counters().launches.get() <= 4, "{:?}", gpu.counters());
        }
        for gpu in gpus(watched()) {
            assert_eq!(job.run(&gpu)?, expected);
            // Scattering a position alone counts as 32 additions.
            let (launches, fewest) = (gpu.counters().launches.get(), positions * 32 / WORK);
            assert!((fewest..30 * fewest).contains(&launches), "{launches} launches for {positions} positions");
        }
    }
    Ok(())
}

#[test]
fn only_a_single_row_of_far_too_much_work_is_refused() -> Result<()> {
    let (large, huge) = (triplets([3, 80, 3]), triplets([3, 200, 3]));
    large.assert_matches_the_interpreter(watched())?;
    for gpu in gpus(watched()) {
        let outcome = huge.run(&gpu);
        assert!(matches!(&outcome, Err(Failure::Unsupported(cause)) if cause.contains("watchdog")), "{outcome:?}");
    }
    Ok(())
}
