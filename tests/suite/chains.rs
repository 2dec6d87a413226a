//! A pending array is made of filters, windows and picks that no stored array has. No operation may tell them apart.

use gawky::{Array, Axis, Cartesian, Combinations, Device, NewAxis, Padding, Reduce, Result, cartesian, s};

const INPUTS: &[&str] = &[
    "[[[1, 2, 2], [], [3]], [], [[4], [5, 5, 6, 7]], [[8, 9]], [[], [1, 1]]]",
    "[[[1, null, 2], null, [3]], null, [[null], [5, 5, 6, 7]], [], [[8, 9], []]]",
    r#"[[{"0": [1, 2], "1": ["a", "bc"]}, {"0": [], "1": ["a"]}], [null], [{"0": [3, null], "1": []}]]"#,
    "[[1, [2, 3]], [[4], null, 5], [], [[6, 7], [8]]]",
];

const OPERATIONS: &[fn(&Array) -> Array] = &[
    |x| x.slice(1..),
    |x| x.slice(-1),
    |x| x.slice(s![..;-2]),
    |x| x.slice([1, 0, 1]),
    |x| x.slice(s![.., 1..]),
    |x| x.slice(s![.., ..;-1, ..2]),
    |x| x.slice(s![..., ..-1]),
    |x| x.slice(s![.., NewAxis]),
    |x| x.slice(NewAxis),
    |x| x.slice(x.num(1).gt(0)),
    |x| x.slice(x.num(1).gt(0)).slice(s![.., [-1, 0]]),
    |x| x.slice(x.local_index(1).ne(1)),
    |x| x.slice(x.local_index(-1).slice(s![..., ..;-2])),
    |x| x.slice(x.gt(2)),
    |x| x.slice(x.argmax(Reduce::axis(-1).keepdims(true))),
    |x| x.mask(x.local_index(0).ne(1)),
    |x| x.field("0"),
    |x| x.flatten(1),
    |x| x.flatten(2),
    |x| x.ravel(),
    |x| x.firsts(1),
    |x| x.singletons(1),
    |x| x.drop_none(Axis::All),
    |x| x.pad_none(2),
    |x| x.pad_none(Padding::to(1).axis(-1).clip(true)),
    |x| x.pad_none(Padding::to(6).axis(0)),
    |x| x.unflatten(2, 0),
    |x| x.flatten(1).unflatten(x.num(1), 0),
    |x| x.flatten(2).unflatten(x.num(2).flatten(1), 1),
    |x| x.run_lengths(),
    |x| x.combinations(2),
    |x| x.combinations(Combinations::of(2).axis(0).replacement(true)),
    |x| cartesian([x, &x.slice(s![.., 1..])], 1).field("1"),
    |x| cartesian([x, x], Cartesian::axis(1).nested(true)).field("1"),
];

fn outcome(array: &Array) -> Option<(String, String)> {
    Some((array.array_type().ok()?.to_string(), array.to_json().ok()?))
}

#[test]
fn a_fused_chain_gives_what_its_steps_give_one_by_one() -> Result<()> {
    let (interpreter, mut random) = (Device::open("interpreter")?, fastrand::Rng::with_seed(1));
    let mut compared = 0;
    while compared < 1500 {
        let input = random.usize(..INPUTS.len());
        let mut pending = Array::from_json(INPUTS[input])?;
        let mut stored = pending.to_device(&interpreter);
        let mut steps = Vec::new();
        for step in std::iter::repeat_with(|| random.usize(..OPERATIONS.len())).take(6) {
            let next = OPERATIONS[step](&stored).to_packed();
            // Evaluating stores an array, so the pending one is recorded twice.
            assert_eq!(outcome(&OPERATIONS[step](&pending)), outcome(&next), "input {input}: {steps:?}, then {step}");
            if next.len().is_ok_and(|length| (1..20).contains(&length)) {
                (pending, stored) = (OPERATIONS[step](&pending), next);
                steps.push(step);
                compared += 1;
            }
        }
    }
    Ok(())
}
