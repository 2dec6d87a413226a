//! Seeded collisions with roughly the multiplicities and spectra of CMS single-muon data.

use std::f32::consts::PI;

use fastrand::Rng;
use gawky::{Array, Buffers, Form, Result};
use serde_json::{Value, json};

const Z_MASS: f32 = 91.2;

/// The columns of one kind of particle. The last is a jet's b-tag or a lepton's charge.
struct Particles {
    offsets: Vec<i64>,
    kinematics: [Vec<f32>; 4],
    last: Vec<[u8; 4]>,
}

impl Particles {
    fn new() -> Particles {
        Particles { offsets: vec![0], kinematics: Default::default(), last: Vec::new() }
    }

    fn push(&mut self, pt_eta_phi_mass: [f32; 4], last: [u8; 4]) {
        self.kinematics.iter_mut().zip(pt_eta_phi_mass).for_each(|(column, value)| column.push(value));
        self.last.push(last);
    }

    fn end_event(&mut self) {
        self.offsets.push(self.last.len() as i64);
    }

    fn form(self, name: &str, last: (&str, &str), buffers: &mut Buffers) -> Value {
        let mut fields = serde_json::Map::new();
        for (field, values) in ["pt", "eta", "phi", "mass"].into_iter().zip(self.kinematics) {
            fields.insert(field.into(), column(&format!("{name}_{field}"), "float32", &values, buffers));
        }
        fields.insert(last.0.into(), column(&format!("{name}_{}", last.0), last.1, &self.last, buffers));
        buffers.insert(format!("{name}-offsets"), bytemuck::cast_slice::<_, u8>(&self.offsets).to_vec());
        let content = json!({"class": "RecordArray", "contents": fields});
        json!({"class": "ListOffsetArray", "offsets": "i64", "form_key": name, "content": content})
    }
}

fn column<T: bytemuck::Pod>(key: &str, dtype: &str, values: &[T], buffers: &mut Buffers) -> Value {
    buffers.insert(format!("{key}-data"), bytemuck::cast_slice::<_, u8>(values).to_vec());
    json!({"class": "NumpyArray", "primitive": dtype, "form_key": key})
}

struct Draw(Rng);

impl Draw {
    fn exponential(&mut self, mean: f32) -> f32 {
        -mean * (1.0 - self.0.f32()).ln()
    }

    /// Bell-shaped, and within three widths of 0.
    fn bell(&mut self, width: f32) -> f32 {
        2.0 * width * (self.0.f32() + self.0.f32() + self.0.f32() - 1.5)
    }

    fn phi(&mut self) -> f32 {
        PI * (2.0 * self.0.f32() - 1.0)
    }

    /// Geometric, so that a few events are very busy.
    fn count(&mut self, mean: f32) -> usize {
        self.exponential(1.0 / (1.0 + 1.0 / mean).ln()) as usize
    }

    /// Stray leptons, and in a share of events the two from a Z boson.
    fn leptons(&mut self, leptons: &mut Particles, mass: f32, strays: f32, z_share: f32) {
        if self.0.f32() < z_share {
            let (eta, gap, phi) = (self.bell(0.8), self.bell(0.7), self.phi());
            let pt = (Z_MASS + self.bell(4.0)) / (2.0 * gap.cosh());
            leptons.push([pt, eta + gap, phi, mass], 1i32.to_le_bytes());
            leptons.push([pt, eta - gap, phi - PI.copysign(phi), mass], (-1i32).to_le_bytes());
        }
        for _ in 0..self.count(strays) {
            let charge: i32 = if self.0.bool() { 1 } else { -1 };
            leptons.push([5.0 + self.exponential(22.0), self.bell(1.1), self.phi(), mass], charge.to_le_bytes());
        }
        leptons.end_event();
    }
}

pub fn events(count: usize) -> Result<Array> {
    let mut draw = Draw(Rng::with_seed(2012));
    let [mut jets, mut muons, mut electrons] = [(); 3].map(|()| Particles::new());
    let (mut met_pt, mut met_phi) = (Vec::new(), Vec::new());
    for _ in 0..count {
        met_pt.push(draw.exponential(13.0) + draw.exponential(13.0));
        met_phi.push(draw.phi());
        for _ in 0..draw.count(3.2) {
            let pt = 15.0 + draw.exponential(24.0);
            let kinematics = [pt, draw.bell(1.6), draw.phi(), pt * (0.16 + draw.bell(0.04))];
            jets.push(kinematics, draw.0.f32().powi(3).to_le_bytes());
        }
        jets.end_event();
        draw.leptons(&mut muons, 0.1057, 1.1, 0.1);
        draw.leptons(&mut electrons, 0.0005, 0.26, 0.02);
    }

    let mut buffers = Buffers::new();
    let met = json!({
        "pt": column("MET_pt", "float32", &met_pt, &mut buffers),
        "phi": column("MET_phi", "float32", &met_phi, &mut buffers),
    });
    let fields = json!({
        "MET": {"class": "RecordArray", "contents": met},
        "Jet": jets.form("Jet", ("btag", "float32"), &mut buffers),
        "Muon": muons.form("Muon", ("charge", "int32"), &mut buffers),
        "Electron": electrons.form("Electron", ("charge", "int32"), &mut buffers),
    });
    let form = Form::from_json(&json!({"class": "RecordArray", "contents": fields}).to_string())?;
    Array::from_buffers(&form, count, &buffers)
}
