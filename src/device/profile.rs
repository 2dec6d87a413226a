//! Where a device's time goes.

use std::fmt;
use std::time::Duration;

use gawky_kernels::Event;
use serde_json::json;

use super::Device;

/// The stages, kernels, compilations and transfers of some work, each with its time and bytes: see [`Device::profile`].
///
/// It prints as a table.
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    events: Vec<Event>,
}

impl Device {
    /// Runs `work`, and records what this device does meanwhile. A GPU then waits after each kernel, to time it. On
    /// the CPU a stage's kernels are interleaved, so the stage is what is timed.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![1.0, 2.0]);
    /// let (total, profile) = x.device()?.profile(|| x.sqrt().sum(0).item::<f64>());
    /// assert!(total? > 2.0 && profile.to_string().contains("sqrt"));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn profile<T>(&self, work: impl FnOnce() -> T) -> (T, Profile) {
        let (result, mut events) = self.backend().counters().timeline.watch(work);
        events.sort_by_key(|event| event.start);
        (result, Profile { device: format!("{self:?}"), events })
    }
}

impl Profile {
    /// The Trace Event JSON that Perfetto and Chrome's tracing page open.
    pub fn to_json(&self) -> String {
        let microseconds = |time: Duration| time.as_secs_f64() * 1e6;
        let mut threads = Vec::new();
        let mut events = vec![json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": self.device}})];
        for event in &self.events {
            if !threads.contains(&event.thread) {
                threads.push(event.thread);
            }
            events.push(json!({
                "ph": "X",
                "cat": event.category,
                "name": event.name,
                "pid": 1,
                "tid": threads.iter().position(|&thread| thread == event.thread).map(|place| place + 1),
                "ts": microseconds(event.start - self.events[0].start),
                "dur": microseconds(event.stop - event.start),
                "args": {"bytes": event.bytes},
            }));
        }
        json!({"traceEvents": events}).to_string()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>10} {:>12}  on {}", "ms", "bytes", self.device)?;
        self.events.iter().try_for_each(|Event { category, name, bytes, start, stop, .. }| {
            writeln!(f, "{:10.3} {bytes:12}  {category}: {name}", (*stop - *start).as_secs_f64() * 1e3)
        })
    }
}
