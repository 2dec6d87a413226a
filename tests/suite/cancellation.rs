//! Stopping work that is under way.

use std::cell::Cell;
use std::time::Duration;

use gawky::{Array, Cancellation, Device, DeviceOptions, ErrorKind, Result};

use crate::support::{json, test_devices};

/// Over 10^11 triplets: hours of work, so a test that cannot stop it does not end.
fn endless(device: &Device, lists: usize) -> Array {
    let numbers = Array::from(vec![0.5f64; 2000 * lists]).unflatten(2000, 0).from_regular(1).to_device(device);
    let [a, b, c] = numbers.combinations(3).unzip();
    (a + b * c).sin().max(1)
}

fn cpus() -> [Device; 2] {
    [1, 2].map(|threads| Device::open(DeviceOptions::named("cpu").threads(threads)).unwrap())
}

#[test]
fn another_thread_stops_an_evaluation() {
    for device in cpus() {
        let cancellation = Cancellation::new();
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(50));
                cancellation.cancel();
            });
            cancellation.run(|| endless(&device, 100).eval())
        });
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn the_calling_thread_is_asked_even_while_others_do_the_work() {
    for device in cpus() {
        let (caller, calls) = (std::thread::current().id(), Cell::new(0));
        let should_stop = move || {
            assert_eq!(std::thread::current().id(), caller);
            calls.replace(calls.get() + 1) == 2
        };
        let outcome = Cancellation::new().run_polling(should_stop, || endless(&device, 100).eval());
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn a_cancelled_array_can_be_evaluated_later() -> Result<()> {
    for device in test_devices() {
        let (sums, cancellation) = (json("[[1, 2], [3]]", &device).sum(1), Cancellation::new());
        cancellation.cancel();
        assert_eq!(cancellation.run(|| sums.to_json()).unwrap_err().kind(), ErrorKind::Cancelled, "on {device}");
        assert_eq!(sums.to_json()?, "[3,3]", "on {device}");
    }
    Ok(())
}
