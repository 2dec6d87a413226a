//! What a gradient costs beside the value alone, for a loss summed over the masses of all trijets.

#[path = "../src/bin/gawky/adl/synthetic.rs"]
mod synthetic;

use criterion::{Criterion, criterion_group, criterion_main};
use gawky::{Array, Axis, Device, P4, Result, eval, jvp, s, value_and_grad};

fn loss(jets: &Array) -> Array {
    let [a, b, c] = jets.combinations(3).unzip();
    (P4::of(&a) + P4::of(&b) + P4::of(&c)).mass().sum(Axis::All)
}

/// The relative gap between reverse and forward mode, along the direction in which every coordinate is itself.
fn disagreement(jets: &Array) -> Result<f32> {
    let [_, gradient] = value_and_grad(loss, jets);
    let mut reverse = 0.0;
    for (slopes, coordinates) in gradient.unzip_all()?.into_iter().zip(jets.unzip_all()?) {
        reverse += (slopes * coordinates).sum(Axis::All).item::<f32>()?;
    }
    Ok((reverse / jvp(loss, jets, jets)[1].item::<f32>()? - 1.0).abs())
}

fn gradients(criterion: &mut Criterion) {
    let jets = synthetic::events(100_000).unwrap().slice(s!["Jet", ["pt", "eta", "phi", "mass"]]);
    for device in Device::all().into_iter().filter(|device| !device.is_software()) {
        let jets = jets.to_device(&device);
        assert!(disagreement(&jets).unwrap() < 1e-3, "the gradient is wrong");
        let run = |results: &[Array]| {
            device.forget_kept();
            eval(results).and_then(|_| device.synchronize()).unwrap();
        };

        let mut group = criterion.benchmark_group(device.to_string());
        group.sample_size(10);
        group.bench_function("value", |bencher| bencher.iter(|| run(&[loss(&jets)])));
        group.bench_function("value and gradient", |bencher| bencher.iter(|| run(&value_and_grad(loss, &jets))));
    }
}

criterion_group!(benches, gradients);
criterion_main!(benches);
