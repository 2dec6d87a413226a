//! The eight queries of the IRIS-HEP ADL benchmark. Each gives the values to histogram.

use gawky::{Array, Cartesian, P4, Reduce, cartesian, concatenate, s};

const TOP_MASS: f64 = 172.5;
const Z_MASS: f64 = 91.2;

pub struct Query {
    pub title: &'static str,
    /// The name and upper edge of each histogram.
    pub histograms: &'static [(&'static str, f64)],
    pub values: fn(&Array) -> Vec<Array>,
}

const MET: &[(&str, f64)] = &[("met", 200.0)];
const JET_PT: &[(&str, f64)] = &[("jet_pt", 200.0)];
const TRIJET: &[(&str, f64)] = &[("trijet_pt", 200.0), ("max_btag", 1.0)];

pub const QUERIES: [Query; 8] = [
    Query { title: "missing transverse energy", histograms: MET, values: q1 },
    Query { title: "pt of all jets", histograms: JET_PT, values: q2 },
    Query { title: "pt of central jets", histograms: JET_PT, values: q3 },
    Query { title: "MET of events with two hard jets", histograms: MET, values: q4 },
    Query { title: "MET of events with a Z-like muon pair", histograms: MET, values: q5 },
    Query { title: "the trijet nearest the top mass", histograms: TRIJET, values: q6 },
    Query { title: "summed pt of jets far from leptons", histograms: &[("ht", 200.0)], values: q7 },
    Query { title: "transverse mass of MET and the lepton beside a Z", histograms: &[("mt", 200.0)], values: q8 },
];

fn q1(events: &Array) -> Vec<Array> {
    vec![events.slice(s!["MET", "pt"])]
}

fn q2(events: &Array) -> Vec<Array> {
    vec![events.slice(s!["Jet", "pt"])]
}

fn q3(events: &Array) -> Vec<Array> {
    let jets = events.field("Jet");
    vec![jets.field("pt").slice(jets.field("eta").abs().lt(1))]
}

fn q4(events: &Array) -> Vec<Array> {
    let hard_jets = events.slice(s!["Jet", "pt"]).gt(40).sum(1);
    vec![events.slice(s![hard_jets.ge(2), "MET", "pt"])]
}

fn q5(events: &Array) -> Vec<Array> {
    let [a, b] = events.field("Muon").combinations(2).unzip();
    let mass = (P4::of(&a) + P4::of(&b)).mass();
    let good = (mass.gt(60) & mass.lt(120) & a.field("charge").ne(b.field("charge"))).any(1);
    vec![events.slice(s![good, "MET", "pt"])]
}

fn q6(events: &Array) -> Vec<Array> {
    let jets = events.field("Jet");
    let [a, b, c] = jets.slice(jets.num(1).ge(3)).combinations(3).unzip();
    let trijet = P4::of(&a) + P4::of(&b) + P4::of(&c);
    let best = (trijet.mass() - TOP_MASS).abs().argmin(Reduce::axis(1).keepdims(true));
    let btag = a.field("btag").maximum(b.field("btag")).maximum(c.field("btag"));
    vec![trijet.pt().slice(&best), btag.slice(&best)]
}

fn q7(events: &Array) -> Vec<Array> {
    let harder_than = |name, pt: f64| events.field(name).slice(events.slice(s![name, "pt"]).gt(pt));
    let jets = harder_than("Jet", 30.0);
    let far_from = |leptons| {
        let [jet, lepton] = cartesian([&jets, &harder_than(leptons, 10.0)], Cartesian::axis(1).nested(true)).unzip();
        P4::of(&jet).delta_r(&P4::of(&lepton)).ge(0.4).all(2)
    };
    vec![jets.field("pt").slice(far_from("Electron") & far_from("Muon")).sum(1)]
}

fn q8(events: &Array) -> Vec<Array> {
    let events = events.slice((events.field("Electron").num(1) + events.field("Muon").num(1)).ge(3));
    let flavour = |name, code: i32| {
        let leptons = events.slice(s![name, ["pt", "eta", "phi", "mass"]]);
        leptons.with_field("id", events.slice(s![name, "charge"]) * code)
    };
    let leptons = concatenate([flavour("Electron", 11), flavour("Muon", 13)], 1);
    let index = leptons.local_index(1);

    let pairs = leptons.with_field("index", &index).combinations(2);
    let [a, b] = pairs.slice(pairs.slice(s!["0", "id"]).eq(-pairs.slice(s!["1", "id"]))).unzip();
    let best = ((P4::of(&a) + P4::of(&b)).mass() - Z_MASS).abs().argmin(Reduce::axis(1).keepdims(true));
    let [first, second] = [a, b].map(|lepton| lepton.field("index").slice(&best).firsts(1));

    let others = leptons.slice(index.ne(first) & index.ne(second));
    let third = others.slice(others.field("pt").argmax(Reduce::axis(1).keepdims(true))).firsts(1);
    let met = events.field("MET");
    vec![(2.0 * third.field("pt") * met.field("pt") * (1.0 - (third.field("phi") - met.field("phi")).cos())).sqrt()]
}
