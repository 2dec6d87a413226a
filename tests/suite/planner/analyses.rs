//! Random analyses: long chains of cuts, sorts and new fields, whose results are asked for in any order. They reach the
//! kept masks, addresses and indexes that short programs seldom do. All their arithmetic is on integers, and so exact.

use fastrand::Rng;
use gawky::{Array, Axis, Bins, Device, DeviceOptions, Reduce, Result, Sort, s, zip};

use crate::support::private_gpus;

/// Of events that have a weight `w` and `jets` with the fields `a` and `b`.
type Operation = fn(&Array, i32) -> Array;

fn costly(x: Array, k: i32) -> Array {
    (x * 7 + k) % 23 % 19 % 17
}

fn jets(events: &Array, field: &str) -> Array {
    events.slice(s!["jets", field])
}

fn pairs(events: &Array) -> Array {
    let [first, second] = jets(events, "a").combinations(2).unzip();
    costly(first + second, 0)
}

fn with_jets(events: &Array, chosen: Array) -> Array {
    events.with_field("jets", events.field("jets").slice(chosen))
}

const STEPS: &[Operation] = &[
    |events, k| events.slice(costly(events.field("w"), k).gt(2)),
    |events, k| events.slice(events.field("w").ne(k)),
    |events, k| events.slice(costly(jets(events, "a"), k).sum(1).gt(k)),
    |events, k| with_jets(events, costly(jets(events, "b"), k).gt(2)),
    |events, k| with_jets(events, jets(events, "a").ne(k)),
    |events, _| with_jets(events, jets(events, "a").argsort(Sort::axis(1).ascending(false))),
    |events, k| events.with_field(["jets", "a"], costly(jets(events, "a") + events.field("w"), k)),
    |events, k| events.with_field("w", costly(events.field("w") + jets(events, "b").sum(1), k)),
    |events, k| events.with_field("jets", events.field("jets").slice(s![.., ..i64::from(k) + 2])),
    |events, _| events.slice(s![..;-1]),
];

const RESULTS: &[Operation] = &[
    |events, _| events.clone(),
    |events, _| events.field("w"),
    |events, _| jets(events, "b"),
    |events, _| jets(events, "a").sum(1),
    |events, _| events.field("jets").num(1),
    |events, _| events.slice(1..4),
    |events, k| costly(events.field("w"), k).sum(Axis::All),
    |events, k| costly(events.field("w"), k).gt(8),
    |events, k| costly(jets(events, "a"), k).max(1),
    |events, k| costly(jets(events, "a"), k).histogram(Bins::regular(5, 0.0, 20.0)),
    |events, k| costly(jets(events, "a"), k) - events.field("w"),
    |events, _| jets(events, "b").slice(jets(events, "a").argmax(Reduce::axis(1).keepdims(true))).firsts(1),
    |events, _| events.field("jets").combinations(2).slice(s!["1", "b"]).sum(1),
    |events, _| jets(events, "a").cumsum(1),
    |events, k| pairs(events).gt(4 + k).sum(1),
    |events, k| pairs(events).slice(pairs(events).gt(k)).histogram(Bins::regular(5, 0.0, 20.0)),
    |events, k| pairs(events) + k,
    |events, _| pairs(events).argmin(1),
];

fn events(rng: &mut Rng) -> Result<Array> {
    let counts: Vec<i64> = (0..rng.usize(..80)).map(|_| rng.i64(0..6)).collect();
    let mut numbers = |count: i64| Array::from(Vec::from_iter((0..count).map(|_| rng.i32(0..12))));
    let items = zip([("a", numbers(counts.iter().sum())), ("b", numbers(counts.iter().sum()))]);
    zip([("w", numbers(counts.len() as i64))]).with_field("jets", items.unflatten(Array::from(counts), 0)).eval()
}

#[test]
fn random_analyses_agree_with_the_interpreter_whatever_is_kept() -> Result<()> {
    let interpreter = Device::open("interpreter")?;
    let cpu = Device::open(DeviceOptions::named("cpu").piece_size(16))?;
    let devices: Vec<Device> = std::iter::once(cpu).chain(private_gpus()).collect();
    let count = super::programs(100);
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let input = events(rng)?;
        let steps: Vec<_> = (0..rng.usize(1..7)).map(|_| (rng.usize(..STEPS.len()), rng.i32(0..3))).collect();
        let recorded = |input: Array| {
            let next = |events: &mut Array, &(step, k): &(usize, i32)| {
                *events = STEPS[step](events, k);
                Some(events.clone())
            };
            Vec::from_iter(steps.iter().scan(input, next))
        };
        let expected = recorded(input.to_device(&interpreter));
        for device in devices.iter().filter(|device| !device.is_gpu() || seed % 150 == 1) {
            device.set_kept_budget([100_000, 1 << 30][seed as usize % 2]);
            let input = input.to_device(device);
            let first = recorded(input.clone());
            let ask = |mut rng: Rng| {
                for _ in 0..12 {
                    let (step, result, k) = (
                        rng.usize(..steps.len()).max(rng.usize(..steps.len())),
                        rng.usize(..RESULTS.len()),
                        rng.i32(0..2),
                    );
                    // A new array each time, so that the steps themselves stay pending.
                    let events = if rng.bool() { first[step].slice(..) } else { recorded(input.clone()).remove(step) };
                    if rng.u32(..3) == 0 {
                        assert_eq!(events.len().unwrap(), expected[step].len().unwrap());
                    }
                    let [found, right] = [&events, &expected[step]].map(|it| RESULTS[result](it, k).to_json().unwrap());
                    assert_eq!(found, right, "seed {seed} on {device}: result {result} of step {step} of {steps:?}");
                }
            };
            std::thread::scope(|scope| {
                for rng in [rng.fork(), rng.fork()] {
                    scope.spawn(|| ask(rng));
                }
            });
        }
    }
    assert!(devices[0].counters().reused > 10 * count, "too little was kept to test anything");
    Ok(())
}
