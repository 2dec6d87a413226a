//! Calibrates a muon momentum scale by gradient descent on the di-muon mass: `cargo run --release --example fit`.

use std::f64::consts::PI;

use gawky::{Array, Axis, Device, Operand, P4, Result, eval, value_and_grad, zip};

const Z_MASS: f64 = 91.19;
/// The detector reads every momentum too low, and this factor undoes that.
const PLANTED_SCALE: f64 = 1.025;

/// Z bosons decaying to two muons with a resolution of about 1%. Some events lose a muon.
fn muons(events: usize) -> Array {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut uniform = || 2.0 * rng.f64() - 1.0;
    let (mut counts, mut pt, mut eta, mut phi) = (vec![], vec![], vec![], vec![]);
    for event in 0..events {
        let (rapidity, gap, azimuth) = (uniform(), uniform(), PI * uniform());
        counts.push(if event % 10 == 0 { 1 } else { 2 });
        for side in [1.0, -1.0].into_iter().take(counts[event] as usize) {
            pt.push((Z_MASS / (2.0 * gap.cosh()) * (1.0 + 0.02 * uniform()) / PLANTED_SCALE) as f32);
            eta.push((rapidity + side * gap) as f32);
            phi.push((azimuth + side * PI / 2.0) as f32);
        }
    }
    let columns = [("pt", pt), ("eta", eta), ("phi", phi)].map(|(name, column)| (name, Array::from(column)));
    zip(columns).with_field("mass", Array::from(vec![0.1057f32])).unflatten(Array::from(counts), 0)
}

/// The mean squared relative distance of the pairs' masses from the Z's.
fn loss(muons: &Array, scale: &Array) -> Array {
    let [a, b] = muons.with_field("pt", muons.field("pt") * scale).combinations(2).unzip();
    ((P4::of(&a) + P4::of(&b)).mass() / Z_MASS - 1.0).square().mean(Axis::All)
}

fn main() -> Result<()> {
    let muons = muons(100_000).to_device(&Device::best()).eval()?;
    let mut scale = 1.0;
    for step in 0..10 {
        let at = Array::from(Operand::from(scale).typed(gawky::DType::Float32));
        let results = eval(value_and_grad(|scale| loss(&muons, scale), &at))?;
        println!("step {step}: scale {scale:.5}, loss {}", results[0]);
        scale -= 0.4 * f64::from(results[1].item::<f32>()?);
    }
    println!("fitted {scale:.5}, planted {PLANTED_SCALE}");
    assert!((scale / PLANTED_SCALE - 1.0).abs() < 1e-3, "the fit is over 0.1% off");
    Ok(())
}
