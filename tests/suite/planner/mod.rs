//! The planner's promises: fusing, rewriting, cutting and encoding never change a result, and what is fused stays so.

mod analyses;
mod keeping;
mod programs;
mod values;
mod variations;

use fastrand::Rng;
use gawky::{Array, Bins, BufferOptions, Device, DeviceOptions, ErrorKind, Form, P4, Reduce, Result, s};

use self::programs::Step;
use self::values::Shape;
use crate::support::{failure, private_gpus, test_devices};

/// A GPU compiles shaders for every program, so it runs only one in this many.
const GPU_SAMPLE: u64 = 60;

/// The type and values, or the kind of error and the operation at fault.
fn outcome(array: &Array) -> std::result::Result<(String, String), (ErrorKind, Option<String>)> {
    let evaluated = array.to_json().and_then(|json| Ok((array.array_type()?.to_string(), json.replace("-0.0", "0.0"))));
    evaluated.map_err(|error| (error.kind(), error.operation().map(str::to_owned)))
}

/// Picks steps that the interpreter can run one at a time. Now and then the last fails on the data.
fn random_program(rng: &mut Rng, input: Array) -> (Vec<Step>, Array) {
    let (mut steps, mut values) = (Vec::new(), vec![input]);
    let length = rng.usize(2..8);
    for _ in 0..200 {
        let step = Step::random(rng, values.len());
        let result = step.apply(&values);
        let is_usable = result.to_json().is_ok_and(|json| json.len() < 20_000 && json.len() > 8);
        let fails_late = result.check().is_ok() && result.eval().is_err() && rng.u32(..8) == 0;
        if is_usable || fails_late {
            steps.push(step);
            values.push(result);
        }
        if fails_late || steps.len() == length {
            break;
        }
    }
    (steps, values.pop().unwrap())
}

/// `GAWKY_PROGRAMS` sets how many there are.
#[test]
fn random_programs_agree_fused_eager_and_interpreted_in_every_encoding() -> Result<()> {
    random_programs_agree(1200, Shape::clone, Shape::encode)
}

#[test]
fn random_programs_agree_without_the_masks_that_hide_nothing() -> Result<()> {
    random_programs_agree(400, Shape::optional_throughout, Shape::encode_lazily)
}

/// Each thread evaluates random values of the program, some as they were first recorded and some recorded anew, so that
/// what is kept, evicted or being replaced differs every time.
#[test]
fn parts_of_random_programs_agree_in_any_order_whatever_is_kept() -> Result<()> {
    let interpreter = Device::open("interpreter")?;
    let cpu = Device::open(DeviceOptions::named("cpu").piece_size(4))?;
    let devices: Vec<Device> = std::iter::once(cpu).chain(private_gpus()).collect();
    for seed in 0..programs(400) {
        let rng = &mut Rng::with_seed(seed);
        let shape = Shape::random(rng, 1 + seed as u32 % 3);
        let items: Vec<_> = (0..[3, 6, 40][rng.usize(..3)]).map(|_| shape.value(rng)).collect();
        let input = shape.encode(&items, rng);
        let (steps, _) = random_program(rng, input.to_device(&interpreter));
        let expected: Vec<_> = recorded(&steps, input.to_device(&interpreter)).iter().map(outcome).collect();

        for device in devices.iter().filter(|device| !device.is_gpu() || seed % (2 * GPU_SAMPLE) == 0) {
            device.set_kept_budget([50_000, 200_000, 1 << 30][seed as usize % 3]);
            let input = input.to_device(device);
            let first = recorded(&steps, input.clone());
            let evaluate_parts = |mut rng: Rng| {
                for _ in 0..6 {
                    let place = rng.usize(..first.len());
                    let value =
                        if rng.bool() { first[place].clone() } else { recorded(&steps, input.clone()).remove(place) };
                    if rng.bool() {
                        _ = value.len();
                    }
                    assert_eq!(outcome(&value), expected[place], "v{place} of seed {seed} on {device}: {steps:#?}");
                }
            };
            std::thread::scope(|scope| {
                for rng in [rng.fork(), rng.fork(), rng.fork()] {
                    scope.spawn(|| evaluate_parts(rng));
                }
            });
        }
    }
    assert!(devices[0].counters().reused > programs(400), "too little was kept to test anything");
    Ok(())
}

/// The input, and the value of each step.
fn recorded(steps: &[Step], input: Array) -> Vec<Array> {
    steps.iter().fold(vec![input], |mut values, step| {
        values.push(step.apply(&values));
        values
    })
}

fn programs(by_default: u64) -> u64 {
    std::env::var("GAWKY_PROGRAMS").map_or(by_default, |count| count.parse().unwrap())
}

fn random_programs_agree(
    count: u64,
    declare: fn(&Shape) -> Shape,
    encode: fn(&Shape, &[serde_json::Value], &mut Rng) -> Array,
) -> Result<()> {
    let (devices, interpreter) = (test_devices(), Device::open("interpreter")?);
    for seed in 0..programs(count) {
        let rng = &mut Rng::with_seed(seed);
        let shape = Shape::random(rng, 1 + seed as u32 % 3);
        let items: Vec<_> = (0..[1, 3, 6, 40][rng.usize(..4)]).map(|_| shape.value(rng)).collect();
        let shape = declare(&shape);
        let input = encode(&shape, &items, rng).to_device(&interpreter);
        let (steps, eager) = random_program(rng, input.clone());
        let expected = outcome(&eager);

        for device in devices.iter().filter(|device| !device.is_gpu() || seed % GPU_SAMPLE == 0) {
            let values = recorded(&steps, encode(&shape, &items, rng).to_device(device));
            assert_eq!(outcome(&values[steps.len()]), expected, "seed {seed} on {device}: {steps:#?} of {input:300?}");
        }
    }
    Ok(())
}

#[test]
fn a_mask_that_hides_nothing_leaves_the_plan_once_it_is_read() -> Result<()> {
    let form = r#"{"class": "ByteMaskedArray", "mask": "i8", "valid_when": true, "form_key": "a", "content":
        {"class": "ListOffsetArray", "offsets": "i32", "form_key": "b", "content":
        {"class": "NumpyArray", "primitive": "uint8", "form_key": "c"}}}"#;
    for (last, expected, reads_mask) in [(1, "[12,9]", false), (0, "[12,null]", true)] {
        let offsets: Vec<u8> = [0i32, 3, 5].into_iter().flat_map(i32::to_le_bytes).collect();
        let fetch = move |name: &str| match name {
            "a-mask" => Ok::<_, String>(vec![1, last]),
            "b-offsets" => Ok(offsets.clone()),
            _ => Ok(vec![1, 2, 3, 4, 5]),
        };
        let lists = Array::from_lazy_buffers(&Form::from_json(form)?, &[2], fetch, &BufferOptions::new())?;
        let [a, b] = lists.combinations(2).unzip();
        let sums = || (&a + &b).sum(1);
        assert_eq!(sums().to_json()?, expected);
        let plan = sums().explain()?.to_string();
        assert_eq!(plan.contains("int8 on d0 = input"), reads_mask, "{plan}");
    }
    Ok(())
}

#[test]
fn a_masked_sum_is_one_stage() -> Result<()> {
    for device in test_devices() {
        let pt = Array::from_json("[[10, 40, 50], [], [20]]")?.to_device(&device);
        let total = pt.slice(pt.gt(30)).sum(1);

        assert_eq!(total.explain()?.stages(), 1, "on {device}");
        assert_eq!(total.to_json()?, "[90,0,0]", "on {device}");
    }
    Ok(())
}

#[test]
fn trigonometry_runs_once_a_particle_and_winners_are_picked_first() -> Result<()> {
    let jets = Array::from_json(r#"[[{"pt": 1.0, "eta": 0.5, "phi": 2.0, "mass": 0.1}]]"#)?;
    let [a, b, c] = jets.combinations(3).unzip();
    let trijet = P4::of(&a) + P4::of(&b) + P4::of(&c);
    let plan = trijet.pt().slice(trijet.mass().argmin(Reduce::axis(1).keepdims(true))).sum(1).explain()?.to_string();

    let domains_of = |op: &str| -> Vec<&str> {
        plan.lines().filter_map(|line| line.split_once(&format!(" = {op} "))?.0.split(' ').next_back()).collect()
    };
    assert_eq!(domains_of("cos"), domains_of("lists"), "{plan}");
    assert_eq!(domains_of("sqrt"), [domains_of("lists")[0], domains_of("choose")[0], "d0"], "{plan}");
    Ok(())
}

#[test]
fn a_check_fails_even_where_its_result_is_masked_away() -> Result<()> {
    for device in test_devices() {
        let lists = Array::from_json("[[1, 2], [], [3]]")?.to_device(&device);
        let message = failure(&lists.slice(s![.., 0]).slice(lists.num(1).gt(0)));
        assert!(message.contains("at [1]") && message.contains(file!()), "on {device}: {message}");
    }
    Ok(())
}

#[test]
fn a_check_waits_for_the_stage_that_reads_its_indexes() -> Result<()> {
    for device in test_devices() {
        let table = Array::from_json("[1.0, 4.0, 9.0]")?.to_device(&device).sqrt();
        let taken = |indexes| Ok::<_, gawky::Error>(table.take(Array::from_json(indexes)?.to_device(&device)));
        let (good, bad) = (taken("[2, 0, -2]")?, taken("[2, 3, 0]")?);

        let plan = good.explain()?.to_string();
        // The interpreter runs plans as they were recorded.
        let waits = plan.find("total max") > plan.find("= take");
        assert_eq!(waits, device.to_string() != "interpreter", "on {device}: {plan}");
        assert_eq!(good.to_json()?, "[3.0,1.0,2.0]", "on {device}");
        assert!(failure(&bad).contains("index 3 is out of range"), "on {device}");
    }
    Ok(())
}

#[test]
fn the_earliest_failing_check_is_the_error() -> Result<()> {
    for device in test_devices() {
        let lists = Array::from_json("[[1, 2], [], [3]]")?.to_device(&device);
        let (earlier, later) = (&lists + Array::from_json("[[1, 2], [], [3, 4]]")?, lists.slice(s![.., 0]));
        assert_eq!((later + earlier).eval().unwrap_err().kind(), ErrorKind::Broadcast, "on {device}");
    }
    Ok(())
}

#[test]
fn scanning_a_cut_compiles_once() -> Result<()> {
    for device in private_gpus() {
        let pt = Array::from(vec![10.0f32, 40.0, 50.0]).to_device(&device);
        let survivors = |cut: f64| pt.slice(pt.gt(cut)).histogram(Bins::regular(1, 0.0, 99.0)).to_vec::<i64>();
        assert_eq!(survivors(20.0)?, [0, 2, 0]);
        let before = device.counters();
        assert_eq!(survivors(45.0)?, [0, 1, 0]);
        assert_eq!(device.counters().since(&before).compilations, 0, "on {device}");
    }
    Ok(())
}

#[test]
fn explain_traces_stages_to_the_callers_lines() -> Result<()> {
    for device in test_devices() {
        let x = Array::from(vec![1.0f32, 3.0]).to_device(&device);
        let (centred, line) = (&x - x.sum(0) * Array::from(vec![0.5f32, 0.5]), line!());
        let explain = centred.explain()?;
        assert!(explain.to_string().contains(&format!("from subtract at {}:{line}", file!())), "{explain}");
        assert_eq!(explain.to_string().contains("transfer 2 float32 from cpu"), device.is_gpu(), "{explain}");
        assert!(explain.to_dot().contains("0 -> 1;"), "{}", explain.to_dot());
        assert_eq!(explain.sources().any(|source| source.contains("@compute")), device.to_string().starts_with("wgpu"));
    }
    Ok(())
}

#[test]
fn a_profile_has_the_time_and_bytes_of_each_kernel() -> Result<()> {
    for device in private_gpus() {
        let x = Array::from(vec![1.0f32; 1000]).to_device(&device);
        let (total, profile) = device.profile(|| (&x * 2.0).sum(0).item::<f32>());
        assert_eq!(total?, 2000.0);

        let trace: serde_json::Value = serde_json::from_str(&profile.to_json()).unwrap();
        let kernels: Vec<_> =
            trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["cat"] == "kernel").collect();
        assert_eq!(kernels.len() as u64, device.counters().launches, "{profile}");
        assert!(kernels[0]["args"]["bytes"].as_u64() >= Some(4000) && kernels[0]["dur"].is_f64(), "{profile}");
    }
    Ok(())
}
