//! What the tests share.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex};

use gawky::{Array, Device, DeviceOptions};

/// The interpreter, the CPU and each kind of GPU; all but the first also with pieces so small that every test
/// crosses their boundaries. Software drivers are sampled, unless `GAWKY_SUITE_ONE_IN` is 1.
///
/// A missing GPU is skipped with a message, unless `GAWKY_REQUIRE` names it: `GAWKY_REQUIRE=wgpu,cuda`.
pub fn test_devices() -> Vec<Device> {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let shrunk = |name: &str| open(DeviceOptions::named(name).piece_size(4));
        let present = ["cpu", "wgpu", "cuda"].into_iter().filter(|name| is_present(name));
        std::iter::once(open("interpreter")).chain(present.flat_map(|name| [open(name), shrunk(name)])).collect()
    });
    let mut devices = DEVICES.clone();
    // A software driver spends its time compiling, so a test's name picks one of its two devices.
    if !std::env::var("GAWKY_SUITE_ONE_IN").is_ok_and(|one_in| one_in == "1") {
        let mut is_picked = std::thread::current().name().unwrap_or_default().len().is_multiple_of(2);
        devices.retain(|device| {
            is_picked = !is_picked;
            is_picked || !device.is_software()
        });
    }
    devices
}

/// A device of its own for each kind of GPU, so that no other test moves its counters.
pub fn private_gpus() -> Vec<Device> {
    let private = |name| open(DeviceOptions::named(name).memory_budget(u64::MAX));
    ["wgpu", "cuda"].into_iter().filter(|name| is_present(name)).map(private).collect()
}

/// The same, after a CPU of its own.
pub fn private_devices() -> Vec<Device> {
    std::iter::once(open(DeviceOptions::named("cpu").threads(2))).chain(private_gpus()).collect()
}

/// An array from JSON, on a device.
#[track_caller]
pub fn json(text: &str, device: &Device) -> Array {
    Array::from_json(text).expect("the text is JSON").to_device(device)
}

/// Asserts an array's type and its values, written as compact JSON.
#[track_caller]
pub fn assert_is(array: &Array, array_type: &str, values: &str) {
    let found = || gawky::Result::<_>::Ok((array.to_json()?, array.array_type()?.to_string(), array.device()?));
    let (found_values, found_type, device) = found().expect("the array evaluates");
    assert_eq!((&*found_type, &*found_values), (array_type, values), "on {device}");
}

/// The message of the error that evaluating the array gives.
#[track_caller]
pub fn failure(array: &Array) -> String {
    match array.eval() {
        Ok(array) => panic!("expected an error, and got {array:?}"),
        Err(error) => error.to_string(),
    }
}

fn open(options: impl Into<DeviceOptions>) -> Device {
    Device::open(options).expect("the device is present")
}

fn is_present(name: &str) -> bool {
    let Err(error) = Device::open(name) else { return true };
    let required = std::env::var("GAWKY_REQUIRE").is_ok_and(|names| names.split(',').any(|required| required == name));
    assert!(!required, "GAWKY_REQUIRE names {name}: {error}");
    say_skipped(name, &format!("{error:#}"));
    false
}

/// Says it once, and not with `eprintln!`, which the test harness would hide.
pub fn say_skipped(what: &str, why: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap().insert(what.into()) {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("skipping {what}: {why}\n").as_bytes());
    }
}

/// Asserts on every device that an operation on JSON inputs gives this JSON and this type.
#[track_caller]
pub fn assert_gives<const N: usize>(
    inputs: [&str; N],
    operation: impl Fn([Array; N]) -> Array,
    values: &str,
    r#type: &str,
) {
    for device in test_devices() {
        assert_is(&operation(on_device(inputs, &device)), r#type, &values.replace(' ', ""));
    }
}

/// Asserts on every device that an operation on JSON inputs fails with a message that starts this way.
#[track_caller]
pub fn assert_fails<const N: usize>(inputs: [&str; N], operation: impl Fn([Array; N]) -> Array, message: &str) {
    for device in test_devices() {
        let error = failure(&operation(on_device(inputs, &device)));
        assert!(error.starts_with(message), "on {device}: {error}");
    }
}

fn on_device<const N: usize>(inputs: [&str; N], device: &Device) -> [Array; N] {
    inputs.map(|text| json(text, device))
}
