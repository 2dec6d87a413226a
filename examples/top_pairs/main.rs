//! Top pairs in the muon + jets channel, from events to plots and files.
//!
//! `cargo run --release --example top_pairs -- [FOLDER [DEVICE [TOP_FILE OTHER_FILE]]]`. Without files, which have
//! NanoAOD's columns, it makes its own events. The guide walks through it.

mod generate;

use std::path::PathBuf;

use gawky::{
    Array, Bins, Chunk, Compression, CorrectionSet, Dataset, Device, Histogram, OpenOptions, P4, Plot, Random, Result,
    Sample, SaveOptions, Writer, zip,
};

/// In inverse picobarns.
const LUMINOSITY: f64 = 100.0;
const B_TAG: f64 = 0.8;

/// Each is named for the source that it shifts, and the direction.
const VARIATIONS: [&str; 11] = [
    "nominal",
    "scale_up",
    "scale_down",
    "resolution_up",
    "resolution_down",
    "muon_up",
    "muon_down",
    "btag_up",
    "btag_down",
    "pileup_up",
    "pileup_down",
];

/// The histogram of one chunk, by variation and by the number of b-tags, and the events to keep.
fn analyse(chunk: &Chunk, corrections: &CorrectionSet) -> Result<(Histogram, Array)> {
    let events = chunk.array();
    let muons = events.field("Muon");
    let muons = muons.filter(muons.field("pt").gt(26) & muons.field("eta").abs().lt(2.4));
    let (events, muons) = (events.filter(muons.num(1).eq(1)), muons.filter(muons.num(1).eq(1)));
    let (muon, raw) = (muons.slice(gawky::s![.., 0]), events.field("Jet"));

    // Keyed by the event, a jet is smeared alike in every variation, on every device and in any chunk.
    let (eta, normal) = (raw.field("eta").abs(), Random::new(2024).key(events.field("event")).normal(raw.field("pt")));
    let is_isolated = P4::of(&raw).metric_table(&P4::of(&muons), P4::delta_r).gt(0.4).all(2);

    let (mut histograms, mut skim) = (Vec::new(), None);
    for variation in VARIATIONS {
        // A correction's default is its nominal value, so each takes every variation's name.
        let factor = |name, eta: &Array, x: &Array| Ok(corrections.get(name)?.evaluate((variation, eta, x)));
        let smearing = 1.0 + factor("resolution", &eta, &raw.field("pt"))? * &normal;
        let jets = (P4::of(&raw) * (factor("scale", &eta, &raw.field("pt"))? * smearing.maximum(0))).to_records();
        let jets = jets.filter(jets.field("pt").gt(30) & eta.lt(2.4) & &is_isolated);
        let tagged = jets.filter(jets.field("btagCSVV2").gt(B_TAG));

        let weight = events.field("genWeight")
            * factor("muon", &muon.field("eta").abs(), &muon.field("pt"))?
            * factor("btag", &tagged.field("eta").abs(), &tagged.field("pt"))?.prod(1)
            * corrections.get("pileup")?.evaluate((variation, events.field("PV").field("npvs")));

        // The top quark that decays to jets is taken to be the three jets whose sum is hardest.
        let [a, b, c] = jets.combinations(3).unzip().map(P4::of);
        let trijets = a + b + c;
        let mass = trijets.mass().max_by(trijets.pt(), 1).mask(jets.num(1).ge(4));

        let axes = [
            (tagged.num(1).minimum(2), Bins::integer(0, 3).name("b-tags")),
            (mass.clone(), Bins::regular(25, 50.0, 550.0).name("mass").label("trijet mass [GeV]")),
        ];
        histograms.push((variation, Histogram::weighted(axes, &weight)));
        skim.get_or_insert_with(|| {
            let columns = zip([("event", events.field("event")), ("mass", mass), ("weight", weight)]);
            columns.filter(jets.num(1).ge(4) & tagged.num(1).ge(2))
        });
    }
    let histogram = Histogram::stack("variation", histograms);
    let skim = skim.expect("there is a nominal variation");
    gawky::eval([&histogram.values(), &histogram.variances(), &skim])?;
    Ok((histogram, skim))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let folder = arguments.first().map_or_else(|| std::env::temp_dir().join("top_pairs"), PathBuf::from);
    let device = Device::open(arguments.get(1).map_or("auto", String::as_str))?;
    std::fs::create_dir_all(&folder).map_err(gawky::Error::other)?;
    let [top, other] = match &arguments[arguments.len().min(2)..] {
        [top, other] => [top.into(), other.into()],
        _ => generate::samples(&folder)?,
    };

    // Each sample's metadata is its cross section, in picobarns.
    let samples = [Sample::new("W + jets", [other]).metadata(300.0), Sample::new("top pairs", [top]).metadata(120.0)];
    let dataset = Dataset::samples(samples).options(OpenOptions::new().group_by_prefix(true)).device(&device);
    let corrections = CorrectionSet::from_json(include_str!("corrections.json"))?;
    let mut skim = Writer::create(folder.join("skim.parquet"), &SaveOptions::new().compression(Compression::Zstd))?;

    let each = |chunk: &Chunk| {
        let generated = chunk.array().field("genWeight").values_astype(gawky::DType::Float64).sum(0).item::<f64>()?;
        Ok((chunk.sample().to_owned(), generated / chunk.metadata::<f64>()?, analyse(chunk, &corrections)?))
    };
    // For each sample: the luminosity that its events stand for, and its histogram.
    let mut totals: Vec<(String, f64, Histogram)> = Vec::new();
    dataset.fold_chunks((), each, |(), (sample, luminosity, (histogram, selected))| {
        match totals.last_mut().filter(|total| total.0 == sample) {
            Some(total) => (total.1, total.2) = (total.1 + luminosity, (&total.2 + histogram).eval()?),
            None => totals.push((sample, luminosity, histogram)),
        }
        skim.write(&selected)
    })?;
    skim.finish()?;

    let scaled = totals.iter().map(|(sample, luminosity, total)| (sample, total * (LUMINOSITY / luminosity)));
    let all = Histogram::stack("process", scaled);
    all.save(folder.join("histograms.json"))?;

    let signal = all.sum("b-tags", 1..);
    let nominal = signal.pick("variation", "nominal");
    let plot =
        totals.iter().fold(Plot::new(), |plot, (sample, ..)| plot.stack(sample, &nominal.pick("process", sample)));
    let shifted = signal.pick("variation", "scale_up").project(["mass"]);
    plot.steps("jet energy scale up", &shifted).title("At least one b-tag").save_svg(folder.join("mass.svg"))?;

    println!("{}", nominal.project(["mass"]).to_text()?);
    for variation in VARIATIONS {
        println!(
            "{variation:16}{:8.1} events",
            signal.pick("variation", variation).sum("mass", ..).sum("process", ..).values().item::<f64>()?
        );
    }
    println!("ran on {device} with {} fallbacks, and wrote to {}", device.counters().fallbacks, folder.display());
    Ok(())
}
