//! Toy events with NanoAOD's columns, for when no files are given.

use std::f64::consts::{PI, TAU};
use std::path::{Path, PathBuf};

use gawky::{Array, DType, NewAxis, P4, Random, Result, Zip, concatenate, s, zip};

const EVENTS: i64 = 50_000;

/// Writes a sample of top pairs and one of W + jets.
pub fn samples(folder: &Path) -> Result<[PathBuf; 2]> {
    let paths = ["top.parquet", "w_jets.parquet"].map(|name| folder.join(name));
    events(0, true).save(&paths[0])?;
    events(EVENTS, false).save(&paths[1])?;
    Ok(paths)
}

fn events(first: i64, has_tops: bool) -> Array {
    let event = Array::from((first..first + EVENTS).collect::<Vec<_>>());
    let random = Random::new(1).key(&event);
    let counts = random.key(0).poisson(if has_tops { 1.5 } else { 2.5 });
    let slots = Array::from(vec![0; 10 * EVENTS as usize]).unflatten(10, 0).from_regular(1);
    let mut jets =
        tagged(&particles(&random.key(1), &slots.filter(slots.local_index(1).lt(counts)), 5.0), &random.key(2), 0.9);
    if has_tops {
        let (b, w) = decay(&random.key(3), &particles(&random.key(4), &event, 172.5), 80.4);
        let (quark, antiquark) = decay(&random.key(5), &w, 0.0);
        let other_b = particles(&random.key(6), &event, 5.0);
        let in_list =
            |(key, (jet, reach)): (i32, (P4, f64))| tagged(&jet, &random.key(7).key(key), reach).slice(s![.., NewAxis]);
        let decayed = (0..).zip([(b, 3.0), (quark, 0.9), (antiquark, 0.9), (other_b, 3.0)]).map(in_list);
        jets = concatenate(decayed.chain([jets]), 1);
    }
    let muons = particles(&random.key(8), &event, 0.106).to_array().slice(s![.., NewAxis]).from_regular(1);
    let column = |prefix: &str, records: &Array, name: &str| {
        (format!("{prefix}_{name}"), records.field(name).values_astype(DType::Float32))
    };
    let mut columns = vec![
        ("event".to_owned(), event.clone()),
        ("genWeight".to_owned(), event.ones_like(DType::Float32)),
        ("PV_npvs".to_owned(), random.key(9).poisson(22)),
        column("Jet", &jets, "btagCSVV2"),
    ];
    for name in ["pt", "eta", "phi", "mass"] {
        columns.extend([column("Jet", &jets, name), column("Muon", &muons, name)]);
    }
    zip(Zip::new(columns).depth_limit(1))
}

/// One for each item of `like`, with a falling spectrum.
fn particles(random: &Random, like: &Array, mass: f64) -> P4 {
    let pt = 15.0 - (40.0 + mass / 2.0) * (1.0 - random.key(0).uniform(like)).log();
    P4::polar(&pt, 1.2 * random.key(1).normal(like), TAU * random.key(2).uniform(like) - PI, pt.full_like(mass, None))
}

/// Into a massless particle and one of this mass, in any direction.
fn decay(random: &Random, parent: &P4, mass: f64) -> (P4, P4) {
    let p = (parent.mass2() - mass * mass) / (2.0 * parent.mass());
    let eta = (2.0 * random.key(0).uniform(&p) - 1.0).arctanh();
    let (pt, phi) = (&p / eta.cosh(), TAU * random.key(1).uniform(&p));
    let light = P4::polar(&pt, &eta, &phi, p.zeros_like(None));
    (light.boost(parent), P4::polar(&pt, -eta, phi - PI, p.full_like(mass, None)).boost(parent))
}

/// Jets whose b-tag is spread evenly up to `reach`, and cut off at 1.
fn tagged(jets: &P4, random: &Random, reach: f64) -> Array {
    jets.to_array().with_field("btagCSVV2", (reach * random.uniform(jets.pt())).minimum(1))
}
