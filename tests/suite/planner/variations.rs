//! Results that differ only in their scalars or inputs share their plans, kernels and waits.

use gawky::{Array, Bins, Device, Histogram, Result, eval};

use super::keeping::lists;
use crate::support::{private_devices, private_gpus};

/// Two histograms of the triplets of a selection that `scale` moves, beside a costly cut that it does not.
fn variation(x: &Array, scale: f32) -> [Array; 2] {
    let selected = (x * scale).slice((x * scale).gt(0.3));
    let selected = selected.slice(selected.num(1).ge(3) & x.sin().sum(1).gt(1));
    let [a, b, c] = selected.combinations(3).unzip();
    [(a + b * c).sqrt().max(1), selected.sum(1)].map(|values| values.histogram(Bins::regular(8, 0.0, 4.0)))
}

fn counts(histograms: &[Array]) -> Result<Vec<Vec<i64>>> {
    histograms.iter().map(Array::to_vec).collect()
}

#[test]
fn more_variations_compile_nothing_and_wait_no_more() -> Result<()> {
    for device in private_devices() {
        let all =
            |count: u8, x: &Array| Vec::from_iter((0..count).flat_map(|k| variation(x, 1.0 + f32::from(k) / 64.0)));
        eval(all(4, &lists(500, 1, &device)))?;
        let (x, before) = (lists(500, 2, &device), device.counters());
        let found = counts(&eval(all(13, &x))?)?;
        let work = device.counters().since(&before);
        assert!(work.compilations == 0 && work.readbacks <= 3 && work.fallbacks == 0, "on {device}: {work:?}");
        assert_eq!(found, counts(&all(13, &x.to_device(&Device::open("interpreter")?)))?, "on {device}");
    }
    Ok(())
}

#[test]
fn many_weights_fill_in_batches_that_share_their_kernels() -> Result<()> {
    for device in private_gpus() {
        let x = lists(500, 3, &device);
        let all = |count: u8| {
            let fill =
                |k| Histogram::weighted([(&x, Bins::regular(4, 0.0, 1.0))], x.gt(0.5) * (i32::from(k) + 2)).values();
            Vec::from_iter((0..count).map(fill))
        };
        eval(all(8))?;
        device.forget_kept();
        let before = device.counters();
        let sums = eval(all(21))?.iter().map(|values| Ok(values.to_vec::<f64>()?[4])).collect::<Result<Vec<f64>>>()?;
        let work = device.counters().since(&before);
        // Without float64, each histogram takes one more launch to round its sums, and fewer fill at once.
        let most = if device.has_float64() { 6 } else { 30 };
        assert!(work.compilations == 0 && work.launches <= most && work.readbacks == 1, "on {device}: {work:?}");
        assert!(sums[0] > 0.0 && (2..).zip(&sums).all(|(k, &sum)| sum == sums[0] / 2.0 * f64::from(k)), "{sums:?}");
    }
    Ok(())
}

#[test]
fn a_plan_of_the_same_shape_is_not_made_again() -> Result<()> {
    for device in private_devices() {
        let run = |rows, scale| counts(&eval(variation(&lists(rows, 4, &device), scale))?);
        run(300, 1.5)?;
        let before = device.counters();
        let found = run(400, 1.25)?;
        assert_eq!(device.counters().since(&before).plans, 0, "on {device}");
        assert_eq!(found, counts(&variation(&lists(400, 4, &Device::open("interpreter")?), 1.25))?, "on {device}");
    }
    Ok(())
}
