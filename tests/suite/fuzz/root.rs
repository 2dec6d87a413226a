//! ROOT files: the stored samples, with some of their bytes changed.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use gawky::{Array, OpenOptions, Result, open_with, s};
use xxhash_rust::xxh3::xxh3_64;

use super::{fuzz, one_of};

const TREES: &[u8] = include_bytes!("../io/stored/trees.root");
const OBJECTS: &[u8] = include_bytes!("../io/stored/objects.root");
const NTUPLES: &[u8] = include_bytes!("../io/stored/ntuples.root");

/// Counts, sizes, addresses and flags that are most likely to be mishandled.
const NUMBERS: [i64; 12] = [0, 1, 2, 255, -1, -2, 0x4000, 0x4000_0006, 0x7fff_ffff, -0x8000_0000, i64::MAX, i64::MIN];

fn change(rng: &mut Rng, bytes: &mut [u8], within: Range<usize>, is_big_endian: bool) {
    let (at, width) = (rng.usize(within.clone()), one_of(rng, &[1, 2, 4, 4, 8]));
    let Some(old) = bytes.get(at..at + width) else { return };
    let mut new = old.to_vec();
    match rng.u32(..6) {
        0 => new[0] ^= 1 << rng.u32(..8),
        1 => new[0] = new[0].wrapping_add_signed(one_of(rng, &[1, -1, 4, -4])),
        2 => new = bytes[rng.usize(within)..].iter().cycle().take(width).copied().collect(),
        _ if is_big_endian => new = one_of(rng, &NUMBERS).to_be_bytes()[8 - width..].into(),
        _ => new = one_of(rng, &NUMBERS).to_le_bytes()[..width].into(),
    }
    bytes[at..at + width].copy_from_slice(&new);
}

/// Reads a few fields, whole and in part. Each gives a short error, or the same values both ways.
fn is_read(rng: &mut Rng, bytes: Vec<u8>, name: &str) -> bool {
    let options = OpenOptions::new().tree(name).group_by_prefix(rng.bool()).opener(move |_| Ok(bytes.clone()));
    let start = rng.usize(..5);
    let stop = start + rng.usize(..4);
    let mut read = || -> Result<()> {
        let whole = open_with("a.root", &options)?.readable();
        let part = open_with("a.root", &options.clone().rows(start..stop))?.readable();
        let mut fields = whole.fields()?;
        rng.shuffle(&mut fields);
        // A late column has no pages, so nothing refutes a huge number of its entries.
        let is_small = whole.len()? < 10_000;
        for field in fields.iter().take(4) {
            let values = |rows: &Array| rows.field(field).to_json();
            let in_part = values(&part)?;
            if is_small {
                assert_eq!(values(&whole.slice(s![start as i64..stop as i64]))?, in_part, "in {field}");
            }
        }
        Ok(())
    };
    read().inspect_err(|error| assert!(error.to_string().len() < 2000, "{error}")).is_ok()
}

#[test]
fn a_damaged_tree_gives_values_or_an_error() {
    fuzz("ttree", 300, |rng| {
        let trees = [(TREES, "Events"), (OBJECTS, "split"), (OBJECTS, "whole"), (OBJECTS, "leaves"), (OBJECTS, "lean")];
        let (sample, name) = one_of(rng, &trees);
        let mut bytes = sample.to_vec();
        // Most of a sample belongs to its other trees, so it takes many changes to hit this one.
        for _ in 0..one_of(rng, &[1, 3, 10, 30]) {
            change(rng, &mut bytes, 0..sample.len(), true);
        }
        is_read(rng, bytes, name)
    });
}

/// The header, the page lists and the footer of `Events`, which is first in its file. Each starts with its kind and
/// its size, and ends with its checksum.
static ENVELOPES: LazyLock<Vec<Range<usize>>> = LazyLock::new(|| {
    let envelope = |start: usize| {
        let head = u64::from_le_bytes(*NTUPLES[start..].first_chunk()?);
        let (checked, checksum) = NTUPLES[start..].get(..(head >> 16) as usize)?.split_last_chunk()?;
        ((1..=3).contains(&(head as u16)) && xxh3_64(checked).to_le_bytes() == *checksum)
            .then_some(start..start + checked.len())
    };
    (0..NTUPLES.len()).filter_map(envelope).take(4).collect()
});

/// Makes the checksums match again, or they would stop every change at the door.
fn seal(bytes: &mut [u8]) {
    let mut header = [0; 8];
    for (place, envelope) in ENVELOPES.iter().enumerate() {
        match NTUPLES[envelope.start] {
            1 => {}
            2 => bytes[envelope.start + 16..][..8].copy_from_slice(&header),
            _ => bytes[envelope.start + 8..][..8].copy_from_slice(&header),
        }
        let checksum = xxh3_64(&bytes[envelope.clone()]).to_le_bytes();
        bytes[envelope.end..][..8].copy_from_slice(&checksum);
        header = if place == 0 { checksum } else { header };
    }
}

#[test]
fn a_damaged_rntuple_gives_values_or_an_error() {
    assert_eq!(Vec::from_iter(ENVELOPES.iter().map(|envelope| NTUPLES[envelope.start])), [1, 3, 3, 2]);
    fuzz("rntuple", 300, |rng| {
        let mut bytes = NTUPLES.to_vec();
        for _ in 0..one_of(rng, &[1, 1, 2, 4]) {
            let pages = ENVELOPES[0].end..ENVELOPES[1].start;
            let within = one_of(rng, &[&ENVELOPES[..], &[pages.clone(), pages, 0..NTUPLES.len()]].concat());
            change(rng, &mut bytes, within, false);
        }
        seal(&mut bytes);
        is_read(rng, bytes, "Events")
    });
}
