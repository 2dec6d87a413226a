//! Fuzzers for gawky's own parsers. Each makes an input that is nearly valid, and checks the answer if there is one.
//!
//! `GAWKY_FUZZ_SECONDS` makes each run for that long, and `GAWKY_FUZZ_SEED` gives its first seed.

mod forms;
mod forth;
mod json;
#[cfg(feature = "root")]
mod root;
mod types;

use std::io::{Seek, Write};
use std::time::Instant;

use fastrand::Rng;

/// `case` says whether its input was accepted. Both outcomes must be common, or the inputs test little.
fn fuzz(name: &str, quick: u64, case: fn(&mut Rng) -> bool) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("it is a number"));
    let (seconds, first) = (setting("GAWKY_FUZZ_SECONDS"), setting("GAWKY_FUZZ_SEED").unwrap_or(0));
    // An abort or a hang says nothing, and leaves its seed here.
    let mut latest = std::fs::File::create(format!("{}/{name}.seed", env!("CARGO_TARGET_TMPDIR"))).unwrap();
    let (start, mut tried, mut accepted, mut failed) = (Instant::now(), 0, 0, Vec::new());
    while failed.len() < 10 && seconds.map_or(tried < quick, |seconds| start.elapsed().as_secs() < seconds) {
        let seed = first + tried;
        latest.rewind().and_then(|()| latest.write_all(seed.to_string().as_bytes())).unwrap();
        match std::panic::catch_unwind(|| case(&mut Rng::with_seed(seed))) {
            Ok(outcome) => accepted += u64::from(outcome),
            Err(_) => failed.push(seed),
        }
        tried += 1;
    }
    println!("{name}: {tried} inputs in {:.0?}, {accepted} accepted", start.elapsed());
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    assert!((tried / 10..tried * 9 / 10).contains(&accepted));
}

#[track_caller]
fn one_of<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// One of the parts between bars.
fn word<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    one_of(rng, &Vec::from_iter(words.split('|')))
}

/// Half of the time, cuts, copies or repeats runs of characters, or inserts some of `words`.
fn mutated(rng: &mut Rng, text: &str, words: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..one_of(rng, &[0, 0, 0, 0, 1, 1, 2, 5]) {
        let [start, elsewhere] = [(); 2].map(|()| text.floor_char_boundary(rng.usize(..=text.len())));
        let run = start..text.floor_char_boundary(start + one_of(rng, &[1, 1, 2, 5, 12, 40]));
        let copy = text[run.clone()].to_owned();
        match rng.u32(..12) {
            0..3 => text.replace_range(run, ""),
            3..5 => text.replace_range(run, word(rng, words)),
            5..8 => text.insert_str(start, word(rng, words)),
            8..10 => text.insert_str(elsewhere, &copy),
            10 => text.insert_str(start, &copy.repeat(one_of(rng, &[2, 99, 101, 130, 3000]))),
            _ => text.truncate(start),
        }
    }
    text
}
