//! Where arrays live and when their bytes move, as the devices' counters tell it.

use std::process::Command;

use gawky::{Array, Counters, Device, DeviceOptions, ErrorKind, Result, s};

use crate::support::private_gpus;

const LENGTH: usize = 4000;
const COLUMN_BYTES: u64 = 4 * LENGTH as u64;

fn column(first: i32) -> Array {
    Array::from(counting(first).collect::<Vec<i32>>())
}

fn counting(first: i32) -> impl Iterator<Item = i32> {
    (first..).take(LENGTH)
}

/// What `work` adds to a device's counters.
fn counted<T>(device: &Device, work: impl FnOnce() -> Result<T>) -> Result<(T, Counters)> {
    let before = device.counters();
    Ok((work()?, device.counters().since(&before)))
}

fn gpus_with_room_for(bytes: u64) -> impl Iterator<Item = Device> {
    let limited = move |gpu: Device| Device::open(DeviceOptions::named(&gpu.to_string()).memory_budget(bytes));
    private_gpus().into_iter().map(move |gpu| limited(gpu).expect("the device has opened before"))
}

#[test]
fn a_chain_moves_nothing_to_the_host_before_it_is_read() -> Result<()> {
    for gpu in private_gpus() {
        let x = Array::from_json("[[10, 40, 50], [], [20, 60]]")?.to_device(&gpu);
        let (total, computing) = counted(&gpu, || {
            let doubled = (&x * 2).eval()?;
            (doubled.slice(doubled.gt(50)) + 1).sum(1).eval()
        })?;
        assert!(computing.launches > 0, "on {gpu}");
        assert_eq!((computing.readbacks, computing.bytes_downloaded, computing.fallbacks), (0, 0, 0), "on {gpu}");
        assert_eq!(total.device()?, gpu);

        let (json, reading) = counted(&gpu, || total.to_json())?;
        assert_eq!(json, "[182,0,121]", "on {gpu}");
        assert_eq!((reading.readbacks, reading.bytes_downloaded), (1, 3 * 8), "on {gpu}");
        assert_eq!(counted(&gpu, || total.to_json())?.1.readbacks, 0, "on {gpu}");
    }
    Ok(())
}

#[test]
fn a_host_operand_used_twice_is_uploaded_once() -> Result<()> {
    for gpu in private_gpus() {
        let (resident, host) = (column(0).to_device(&gpu), column(7));
        let (sum, first) = counted(&gpu, || (&resident + &host).eval())?;
        let (difference, second) = counted(&gpu, || (&host - &resident).eval())?;

        assert_eq!((first.bytes_uploaded, second.bytes_uploaded), (COLUMN_BYTES, 0), "on {gpu}");
        assert_eq!([sum.device()?, difference.device()?, host.device()?], [gpu.clone(), gpu, Device::cpu()]);
        assert_eq!(difference.to_vec::<i32>()?, [7; LENGTH]);
    }
    Ok(())
}

#[test]
fn host_operands_of_any_operation_join_a_gpu_array() -> Result<()> {
    for gpu in private_gpus() {
        let x = Array::from_json("[[1.5, 2.5], [], [4.0]]")?.to_device(&gpu);
        let picked = (x * Array::from(vec![10, 20, 30])).slice(Array::from(vec![2, 0]));
        assert_eq!((picked.to_json()?.as_str(), picked.device()?), ("[[120.0],[15.0,25.0]]", gpu));
    }
    Ok(())
}

#[test]
fn to_device_moves_a_whole_tree_and_printing_says_where_it_is() -> Result<()> {
    let json = r#"[[{"x":1,"y":[1.5,null]},{"x":4,"y":[]}],[],[{"x":9,"y":["a"]}]]"#;
    for gpu in private_gpus() {
        let moved = Array::from_json(json)?.to_device(&gpu);
        let dump = moved.layout_dump()?;
        assert!(dump.contains(&format!("on {gpu} ({})", gpu.model())) && !dump.contains("on cpu"), "{dump}");

        let (counts, counting) = counted(&gpu, || moved.num(1).eval())?;
        let kind = gpu.to_string().replace(":0", "");
        assert_eq!(format!("{counts:?}"), format!("<Array:{kind} [2, 0, 1] type='3 * int64'>"));
        assert_eq!(counting.bytes_uploaded, 0, "on {gpu}");

        let back = moved.to_device(&Device::cpu());
        assert_eq!(back.to_json()?, json);
        assert!(!back.layout_dump()?.contains(&kind));
    }
    Ok(())
}

#[test]
fn two_gpus_meet_on_the_first_and_the_copy_is_kept() -> Result<()> {
    for first in private_gpus() {
        for second in private_gpus() {
            let (a, b) = ((column(0).to_device(&first) + 1).eval()?, (column(0).to_device(&second) * 3).eval()?);
            let (sum, meeting) = counted(&first, || (&a + &b).eval())?;
            let (_, again) = counted(&first, || (&a - &b).eval())?;

            assert_eq!((meeting.bytes_uploaded, again.bytes_uploaded), (COLUMN_BYTES, 0), "{first} with {second}");
            assert_eq!(second.counters().bytes_downloaded, COLUMN_BYTES, "{first} with {second}");
            assert_eq!([sum.device()?, (&b + &a).device()?], [first.clone(), second]);
            assert!(sum.to_vec::<i32>()?.into_iter().eq(counting(0).map(|x| 4 * x + 1)));
        }
    }
    Ok(())
}

#[test]
fn every_gpu_takes_an_array_from_the_one_before() -> Result<()> {
    let devices = Device::all();
    let moved = devices.iter().fold(column(0), |array, device| array.to_device(device) + 1);
    assert!(moved.to_vec::<i32>()?.into_iter().eq(counting(devices.len() as i32)));
    assert_eq!(Some(&moved.device()?), devices.last());
    Ok(())
}

#[test]
fn an_array_that_has_left_a_gpu_gives_up_its_room_there() -> Result<()> {
    for (small, other) in gpus_with_room_for(6 * COLUMN_BYTES).zip(private_gpus()) {
        for destination in [Device::cpu(), other] {
            let mut departed = Vec::new();
            for first in 0..10 {
                let computed = (column(first).to_device(&small) + 1).eval()?;
                assert!(computed.layout_dump()?.contains(&format!("on {small}")), "{first} to {destination}");
                departed.push(computed.to_device(&destination));
            }
            assert!(departed[3].to_vec::<i32>()?.into_iter().eq(counting(4)));
        }
    }
    Ok(())
}

#[test]
fn a_small_budget_evicts_the_copies_that_have_not_been_used_lately() -> Result<()> {
    let budget = 8 * COLUMN_BYTES;
    for gpu in gpus_with_room_for(budget) {
        let (busy, columns) = (column(0).to_device(&gpu), (0..20).map(column).collect::<Vec<_>>());
        let uploaded_to_add = |first: usize| {
            let (sum, adding) = counted(&gpu, || (&busy + &columns[first]).to_vec::<i32>())?;
            assert!(sum.into_iter().eq(counting(0).map(|x| 2 * x + first as i32)), "on {gpu}");
            Result::Ok(adding.bytes_uploaded)
        };
        for first in (0..20).chain([0]) {
            assert_eq!(uploaded_to_add(first)?, COLUMN_BYTES, "column {first} on {gpu}");
            assert_eq!(uploaded_to_add(first)?, 0, "column {first} on {gpu}");
        }
        assert!(gpu.counters().peak_bytes <= budget && gpu.counters().fallbacks == 0, "on {gpu}");
    }
    Ok(())
}

#[test]
fn work_larger_than_the_budget_runs_in_blocks() -> Result<()> {
    let budget = 64 << 10;
    for gpu in gpus_with_room_for(budget) {
        let x = Array::from((0..100_000).collect::<Vec<i32>>()).to_device(&gpu);
        let odd = &x * 2 + 1;
        assert_eq!(odd.sum(0).item::<i64>()?, 10_000_000_000, "on {gpu}");
        assert!(odd.to_vec::<i32>()?.into_iter().eq((1..200_000).step_by(2)), "on {gpu}");
        assert_eq!(x.slice(x.gt(99_997)).to_vec::<i32>()?, [99_998, 99_999], "on {gpu}");
        assert!(gpu.counters().peak_bytes <= budget && gpu.counters().fallbacks == 0, "on {gpu}");
    }
    Ok(())
}

#[test]
fn explain_says_why_a_stage_last_fell_back() -> Result<()> {
    for gpu in gpus_with_room_for(4096) {
        let sorted = |items: i32| {
            Array::from((0..items).collect::<Vec<_>>())
                .unflatten(i64::from(items), 0)
                .to_device(&gpu)
                .sort(1)
                .slice(s![.., ..;2])
        };
        assert_eq!(sorted(5000).sum(gawky::Axis::All).item::<i64>()?, 2499 * 2500, "on {gpu}");
        let explained = sorted(5002).sum(gawky::Axis::All).explain()?.to_string();
        assert!(gpu.counters().fallbacks > 0 && explained.contains("last run fell back"), "{explained}");
    }
    Ok(())
}

#[test]
fn threads_that_each_need_the_whole_budget_take_turns() {
    for gpu in gpus_with_room_for(4 * COLUMN_BYTES) {
        let work = |first: i32| {
            let sorted = (-column(first).to_device(&gpu)).unflatten(400, 0).sort(1).slice(s![.., 0]).sum(0);
            assert_eq!(sorted.item::<i64>().unwrap(), -21_990 - 10 * i64::from(first), "on {gpu}");
        };
        std::thread::scope(|scope| (0..24).for_each(|first| drop(scope.spawn(move || work(first)))));
        let refusal = Device::open(DeviceOptions::named(&gpu.to_string()).memory_budget(100)).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Limit);
    }
}

#[test]
fn exhaustion_is_an_error_that_leaves_host_data_usable() -> Result<()> {
    for gpu in gpus_with_room_for(4096) {
        let host = Array::from(vec![1, 2, 3]);
        let mut hoard = Vec::new();
        let mut hoard_one = |addend| (host.to_device(&gpu) + addend).eval().map(|result| hoard.push(result));
        let error = (0..1000).find_map(|addend: i32| hoard_one(addend).err()).expect("the device fills up");
        assert!(error.kind() == ErrorKind::Memory && error.to_string().contains(gpu.model()), "{error}");
        assert_eq!((&host + 1).to_vec::<i32>()?, [2, 3, 4]);
        assert_eq!(hoard[5].to_vec::<i32>()?, [6, 7, 8]);

        hoard.clear();
        assert_eq!((host.to_device(&gpu) * 2).to_vec::<i32>()?, [2, 4, 6], "on {gpu}");
    }
    Ok(())
}

/// Only the CUDA stand-in can be told to fail, and only for a whole process, so the test starts itself again.
#[test]
fn a_lost_device_is_an_error_that_leaves_host_data_usable() -> Result<()> {
    const FAULT: &str = "STAND_IN_LOSE_AT";
    // No driver has this code yet, as an old program sees a new driver.
    const CODE: &str = "STAND_IN_LOSE_WITH";
    let Some(gpu) = Device::open("cuda").ok().filter(|gpu| gpu.model().contains("stand-in")) else {
        crate::support::say_skipped("the loss of a device", "it needs scripts/cuda-stand-in");
        return Ok(());
    };
    if std::env::var_os(FAULT).is_none() {
        let (program, thread) = (std::env::current_exe().unwrap(), std::thread::current());
        let again = Command::new(program)
            .args(["--exact", thread.name().unwrap()])
            .envs([(FAULT, "2"), (CODE, "799")])
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&again.stdout);
        assert!(again.status.success() && report.contains("1 passed"), "{report}");
        return Ok(());
    }

    let host = column(0);
    let read_in_time = host.to_device(&gpu) + 1;
    assert!(read_in_time.to_vec::<i32>()?.into_iter().eq(counting(1)));
    for doomed in [&read_in_time * 2, column(5).to_device(&gpu) - 1] {
        let error = doomed.to_vec::<i32>().unwrap_err();
        assert!(error.kind() == ErrorKind::Device && error.to_string().contains("was lost"), "{error}");
        assert!(error.to_string().contains("CUDA error 799"), "{error}");
    }
    assert!(gpu.synchronize().is_err());
    // CUDA's context stays lost for the life of the process.
    assert!(Device::open("cuda").is_err() && !Device::all().contains(&gpu));
    assert!(
        (host + read_in_time.to_device(&Device::cpu())).to_vec::<i32>()?.into_iter().eq(counting(0).map(|x| 2 * x + 1))
    );
    assert!((column(0).to_device(&Device::open("cuda:1")?) + 2).to_vec::<i32>()?.into_iter().eq(counting(2)));
    Ok(())
}
