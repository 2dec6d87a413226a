//! What one evaluation keeps for the next, and what it does not compute at all.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gawky::{Array, Axis, Bins, BufferOptions, Device, Form, Histogram, Result, grad, s, zip};

use crate::support::private_devices;

/// Lists of up to six numbers from 0 to 1.
pub fn lists(rows: usize, seed: u64, device: &Device) -> Array {
    let mut random = fastrand::Rng::with_seed(seed);
    let list = |_| (0..random.usize(..7)).map(|_| random.f32()).collect::<Vec<f32>>();
    (0..rows).map(list).collect::<Array>().to_device(device)
}

fn plan_has(array: &Array, operation: &str) -> bool {
    array.explain().unwrap().to_string().contains(&format!(" = {operation} "))
}

fn cpu() -> Device {
    private_devices().swap_remove(0)
}

#[test]
fn costly_work_is_kept_when_it_is_needed_again_and_freed_with_its_arrays() -> Result<()> {
    for device in private_devices() {
        let x = lists(1000, 1, &device);
        let costly = x.sin();
        let [first, second, third] = [costly.sum(1), costly.max(1), costly.min(1)];
        let _ = first.eval()?;
        assert_eq!(device.counters().kept_bytes, 0, "one query keeps nothing, on {device}");
        let _ = second.eval()?;
        assert!(!plan_has(&third, "sin"), "on {device}");
        let found = third.to_json()?;
        assert!(device.counters().kept_bytes > 0, "on {device}");
        drop(costly);
        assert_eq!(device.counters().kept_bytes, 0, "on {device}");

        device.forget_kept();
        assert_eq!(found, x.sin().min(1).to_json()?, "on {device}");
    }
    Ok(())
}

#[test]
fn what_was_recorded_earlier_gains_from_an_evaluation() -> Result<()> {
    let x = lists(100, 2, &cpu());
    let mask = x.sin().gt(0.5);
    let selected = x.slice(&mask);
    assert!(plan_has(&selected, "sin"));
    let _ = mask.eval()?;
    assert!(!plan_has(&selected, "sin"));
    Ok(())
}

#[test]
fn an_expression_that_is_recorded_anew_is_kept_until_its_source_goes() -> Result<()> {
    let device = cpu();
    let x = lists(100, 3, &device);
    let _ = x.sin().sum(1).eval()?;
    let _ = x.sin().max(1).eval()?;
    assert!(!plan_has(&x.sin().min(1), "sin"));
    drop(x);
    assert_eq!(device.counters().kept_bytes, 0);
    Ok(())
}

#[test]
fn the_next_chunk_keeps_at_first_sight_what_the_last_needed_again() -> Result<()> {
    let device = cpu();
    for chunk in 0..1000 {
        let (x, before) = (lists(20, chunk, &device), device.counters());
        let costly = x.sin();
        let _ = costly.sum(1).eval()?;
        assert_eq!(plan_has(&costly.max(1), "sin"), chunk == 0);
        let _ = costly.max(1).eval()?;
        let _ = costly.min(1).eval()?;
        drop((x, costly));
        let work = device.counters().since(&before);
        assert_eq!(work.kept_bytes, 0, "chunk {chunk}");
        assert!(chunk < 2 || (work.plans, work.compilations) == (0, 0), "chunk {chunk}: {work:?}");
    }
    Ok(())
}

#[test]
fn a_value_of_tuples_is_kept_once_they_are_known_to_fit() -> Result<()> {
    for (budget, fits) in [(1 << 30, true), (100_000, false)] {
        let device = cpu();
        device.set_kept_budget(budget);
        let x = lists(10_000, 11, &device);
        let [a, b] = x.combinations(2).unzip();
        let costly = (&a - &b).sin().exp();
        let above = |cut: f32| costly.gt(cut).sum(1);
        for cut in [0.5, 0.6, 0.7] {
            let _ = above(cut).eval()?;
        }
        assert_eq!(plan_has(&above(0.8), "sin"), !fits);
        let later = || [above(0.8), costly.sum(1), (&costly * &a).max(1)].map(|result| result.to_json().unwrap());
        let found = later();
        device.forget_kept();
        assert!(found == later());
    }
    Ok(())
}

#[test]
fn the_store_stays_within_its_budget() -> Result<()> {
    let device = cpu();
    device.set_kept_budget(500_000);
    let x = lists(10_000, 4, &device);
    let all: Vec<Array> = (0..20).map(|step| (&x + step).sin()).collect();
    for costly in &all {
        let _ = costly.sum(1).eval()?;
        let _ = costly.max(1).eval()?;
        assert!((1..=500_000).contains(&device.counters().kept_bytes));
    }
    assert!(plan_has(&all[0].min(1), "sin") && !plan_has(&all[19].min(1), "sin"));
    Ok(())
}

#[test]
fn each_cut_of_a_cut_flow_has_the_same_short_plan() -> Result<()> {
    for device in private_devices() {
        let x = lists(2000, 5, &device);
        let mut passed =
            zip([("top", x.sum(1)), ("count", x.num(1))]).with_field("x", x.singletons(0).firsts(1)).eval()?;
        let (tops, mut compiled) = (x.sum(1).to_vec::<f32>()?, 0);
        for cut in 0..30 {
            let least = cut as f32 / 10.0 + 0.01;
            passed = passed.slice((passed.field("top") * 2.0f32 * 0.5f32).ge(least));
            assert_eq!(passed.len()?, tops.iter().filter(|&&top| top >= least).count(), "on {device}");
            compiled = if cut < 3 { device.counters().compilations } else { compiled };
        }
        assert_eq!(device.counters().compilations, compiled, "on {device}");
        assert!(!plan_has(&passed.field("top"), "mul"), "the rows use the length's pass, on {device}");
        assert_eq!(
            passed.field("top").to_vec::<f32>()?,
            Vec::from_iter(tops.into_iter().filter(|&top| top >= 2.9 + 0.01))
        );
    }
    Ok(())
}

#[test]
fn lists_are_reduced_before_a_selection_that_is_known_to_be_dense() -> Result<()> {
    let x = lists(1000, 10, &cpu());
    for (least, is_dense) in [(0.5, true), (3.5, false)] {
        let selected = x.slice(x.sum(1).gt(least));
        let hard = || selected.slice(selected.gt(0.5)).sum(1);
        let gathered = hard().explain()?.to_string();
        selected.len()?;
        assert_eq!([gathered.contains("expand"), hard().explain()?.to_string().contains("expand")], [true, !is_dense]);
        assert_eq!(hard().to_json()?, x.slice(x.gt(0.5)).sum(1).slice(x.sum(1).gt(least)).to_json()?);
    }
    Ok(())
}

#[test]
fn sums_have_the_same_bits_whatever_was_kept() -> Result<()> {
    let device = cpu();
    let x = lists(100_000, 6, &device);
    let results = |x: &Array| {
        let selected = x.slice(x.sin().gt(0.2));
        let selected = selected.slice(selected.sum(1).gt(0.5)).exp();
        let wide = selected.values_astype(gawky::DType::Float64).sqrt();
        let histogram = Histogram::weighted([(&selected, Bins::regular(5, 1.0, 3.0))], &wide);
        [selected.sum(1), selected.sum(Axis::All), wide.sum(1), wide.sum(Axis::All), histogram.values()]
    };
    let alone = |place: usize| {
        device.forget_kept();
        results(&x)[place].to_json()
    };
    let expected = (0..5).map(alone).collect::<Result<Vec<_>>>()?;
    for first in 0..5 {
        device.forget_kept();
        let all = results(&x);
        for place in (first..5).chain(0..first) {
            assert!(all[place].to_json()? == expected[place], "result {place}, after {first}");
        }
    }
    assert!(device.counters().reused > 0);
    Ok(())
}

#[test]
fn nothing_is_kept_of_memory_that_another_library_may_write() -> Result<()> {
    let device = cpu();
    let x = lists(100, 7, &device);
    x.set_volatile()?;
    for _ in 0..3 {
        let _ = x.sin().sum(Axis::All).eval()?;
    }
    assert_eq!((device.counters().reused, device.counters().launches), (0, 3));
    Ok(())
}

#[test]
fn a_slice_of_a_lazy_result_computes_only_its_rows() -> Result<()> {
    let device = cpu();
    let x = lists(200_000, 8, &device);
    let ordered = |x: &Array| zip([("x", x.slice(x.gt(0.1)).sort(1))]).with_field("n", x.num(1));
    let (head, last) = (ordered(&x).slice(1000..1010).to_json()?, ordered(&x).slice(-1).to_json()?);
    assert!(device.counters().peak_bytes < 10_000, "{:?}", device.counters());
    let all = ordered(&x).eval()?;
    assert_eq!((head, last), (all.slice(1000..1010).to_json()?, all.slice(-1).to_json()?));
    Ok(())
}

#[test]
fn the_plan_of_a_chains_gradient_grows_with_its_length() -> Result<()> {
    let x = lists(50, 9, &cpu());
    let step = |x: Array, _| &x + (&x - x.slice(s![.., ..;-1])).tanh() * 0.01f32;
    let gradient = |steps| grad(|x| (0..steps).fold(x.clone(), step).sum(Axis::All), &x);
    let size = |steps| Ok(gradient(steps).explain()?.to_string().lines().count());
    let (short, long) = (size(10)?, size(40)?);
    assert!(long < 7 * short, "{short} and {long}");
    // No step changes the total.
    assert!((gradient(40) - 1).abs().max(Axis::All).item::<f32>()? < 1e-4);
    Ok(())
}

#[test]
fn a_running_total_lets_go_of_each_chunk() -> Result<()> {
    /// Counts the chunks that are in memory.
    struct Chunk(Vec<u8>, Arc<AtomicUsize>);
    impl AsRef<[u8]> for Chunk {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    impl Drop for Chunk {
        fn drop(&mut self) {
            self.1.fetch_sub(1, Relaxed);
        }
    }

    let form = Form::from_json(r#"{"class": "NumpyArray", "primitive": "uint8", "form_key": "a"}"#)?;
    let (loaded, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let histogram = |_| {
        let (loaded, most) = (loaded.clone(), most.clone());
        let fetch = move |_: &str| {
            most.fetch_max(loaded.fetch_add(1, Relaxed) + 1, Relaxed);
            Ok::<_, String>(Chunk(vec![1; 10_000], loaded.clone()))
        };
        let values = Array::from_lazy_buffers(&form, &[10_000], fetch, &BufferOptions::new()).unwrap();
        Histogram::of([(values, Bins::regular(2, 0.0, 2.0))])
    };
    let total = (0..100).map(histogram).reduce(|total, next| total + next).unwrap();
    assert_eq!(total.values().to_vec::<i64>()?, [0, 0, 1_000_000, 0]);
    assert!(most.load(Relaxed) <= 2, "{most:?} chunks were in memory at once");
    Ok(())
}

#[test]
fn fields_that_are_set_one_by_one_leave_earlier_records_as_they_were() -> Result<()> {
    let mut all = vec![zip([("a", Array::from(vec![1, 2]))])];
    for number in 0..100 {
        let last = &all[all.len() - 1];
        all.push(last.with_field(format!("f{number}"), last.field("a") + number).with_field("a", last.field("a") + 1));
    }
    assert_eq!((all[40].fields()?.len(), all[100].fields()?.len()), (41, 101));
    assert_eq!(all[40].field("a").to_json()?, "[41,42]");
    assert!(all[40].field("f40").check().is_err());
    assert_eq!(
        all[100].slice([false, true]).with_field("f50", 0).slice(s![["f40", "f50"]]).to_json()?,
        r#"[{"f40":82,"f50":0}]"#
    );
    Ok(())
}
