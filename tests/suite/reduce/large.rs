//! Sizes past a workgroup, a binding, or what float32 counts.

use gawky::{Array, Axis, Device, DeviceOptions, Reduce, Result, s};

/// The CPU and real GPUs at full size, and software devices at `small`, cut into pieces to match.
fn devices(full: usize, small: usize) -> Result<Vec<(Device, usize)>> {
    let mut devices = vec![(Device::cpu(), full)];
    for device in ["wgpu", "cuda"].into_iter().filter_map(|name| Some((name, Device::open(name).ok()?))) {
        devices.push(match device {
            (name, device) if device.is_software() => {
                (Device::open(DeviceOptions::named(name).piece_size(1024))?, small)
            }
            (_, device) => (device, full),
        });
    }
    Ok(devices)
}

#[test]
fn the_first_of_a_tie_wins_across_blocks() -> Result<()> {
    let mut values: Vec<i64> = (0..5000).map(|i| 37 * i % 5003).collect();
    (values[1024], values[4097]) = (6000, 6000);
    for (device, _) in devices(5000, 5000)? {
        let x = Array::from(values.clone()).to_device(&device);
        for (x, axis) in [(x.clone(), Axis::All), (x.unflatten(5000, 0), Axis::At(1))] {
            let kept = || Reduce::axis(axis).keepdims(true);
            let found = [x.max(kept()), x.argmax(kept()), x.sum(kept())].map(|found| found.ravel().to_vec::<i64>());
            assert_eq!(found.map(Result::unwrap), [[6000], [1024], [12505350]], "on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_total_spans_bindings() -> Result<()> {
    for (device, length) in devices(17_000_001, 17_001)? {
        let x = Array::from((0..length as i64).map(|i| i % 11).collect::<Vec<_>>()).to_device(&device) + 1;
        let (total, last) = if length == 17_001 { (101_991, 6) } else { (101_999_992, 7) };
        assert_eq!(x.sum(Axis::All).item::<i64>()?, total, "on {device}");
        assert_eq!(x.slice(s![-1]).item::<i64>()?, last, "on {device}");
    }
    Ok(())
}

#[test]
fn a_long_float32_sum_does_not_stall() -> Result<()> {
    for (device, length) in devices(20_000_000, 20_000)? {
        // Scaled down, a first item as large as 2^24 has the same effect on a running total.
        let mut values = vec![1f32; length];
        let (first, tolerance) = if length < 1 << 24 { (16_777_216.0, 2048.0) } else { (1.0, 0.0) };
        values[0] = first;
        let x = Array::from(values).to_device(&device);
        let sums = [x.unflatten(length, 0).sum(1), x.unflatten(1, 0).sum(0), x.clone()];
        for (way, sum) in sums.iter().enumerate() {
            let error = f64::from(sum.sum(Axis::All).item::<f32>()?) - (f64::from(first) + (length - 1) as f64);
            assert!(error.abs() <= tolerance, "sum {way} is off by {error} on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_reduction_over_triplets_is_one_stage() -> Result<()> {
    // An unoptimised CPU back end takes minutes over all 323 million.
    let full = if cfg!(debug_assertions) { 40 } else { 2000 };
    for (device, lists) in devices(full, 4)? {
        let x = Array::from((0..lists as i64 * 100).map(|i| i % 100).collect::<Vec<_>>()).unflatten(100, 0);
        let [a, b, c] = x.from_regular(1).to_device(&device).combinations(3).unzip();
        let nearest = (a + b + c - 400).abs().min(1);
        assert_eq!(nearest.explain()?.stages(), 1, "on {device}");
        assert_eq!(nearest.to_vec::<i64>()?, vec![106; lists], "on {device}");
    }
    Ok(())
}

#[test]
fn outer_extremes_of_many_rows_skip_nan_and_reach_rare_columns() -> Result<()> {
    let value = |row: usize, column: usize| match (row * 7919 + column * 31) % 1009 {
        0..20 => f32::NAN,
        number => number as f32 - row as f32 / 8.0,
    };
    let counts = Vec::from_iter((0..5000).map(|row| if row == 77 { 9 } else { row % 6 }));
    let values = Vec::from_iter((0..5000).flat_map(|row| (0..counts[row]).map(move |column| value(row, column))));
    let expected = |identity, fold: fn(f32, f32) -> f32| {
        let column =
            |column| (0..5000).filter(|&row| column < counts[row]).map(|row| value(row, column)).fold(identity, fold);
        Vec::from_iter((0..9).map(column))
    };
    for (device, _) in devices(5000, 5000)? {
        let counts = Array::from(Vec::from_iter(counts.iter().map(|&count| count as i64)));
        let x = Array::from(values.clone()).unflatten(counts, 0).eval()?.to_device(&device);
        let outer = || Reduce::axis(0).mask_identity(false);
        assert_eq!(x.min(outer()).to_vec::<f32>()?, expected(f32::INFINITY, f32::min), "on {device}");
        assert_eq!(x.max(outer()).to_vec::<f32>()?, expected(f32::NEG_INFINITY, f32::max), "on {device}");
    }
    Ok(())
}

/// A scatter compares 32 bits at a time, so these differ in their low words, their high words and their signs.
#[test]
fn outer_extremes_keep_all_64_bits() -> Result<()> {
    let reals = "[[1.0000000000000002, -1e300, -0.0], [1.0, -1.0000000000000002e300], [1.0000000000000004], []]";
    let whole = "[[4294967297, -9223372036854775808, -1], [4294967295, 9223372036854775807], [4294967296]]";
    for (device, _) in devices(1, 1)? {
        let [reals, whole] = [reals, whole].map(|text| Array::from_json(text).map(|x| x.to_device(&device)));
        let (reals, whole, outer) = (reals?, whole?, || Reduce::axis(0).mask_identity(false));
        assert_eq!(reals.max(outer()).to_json()?, "[1.0000000000000004,-1e+300,-0.0]", "on {device}");
        assert_eq!(reals.min(outer()).to_json()?, "[1.0,-1.0000000000000002e+300,-0.0]", "on {device}");
        assert_eq!(reals.argmin(0).to_json()?, "[1,1,0]", "on {device}");
        assert_eq!(whole.max(outer()).to_vec::<i64>()?, [(1 << 32) + 1, i64::MAX, -1], "on {device}");
        assert_eq!(whole.min(outer()).to_vec::<i64>()?, [(1 << 32) - 1, i64::MIN, -1], "on {device}");
    }
    Ok(())
}
