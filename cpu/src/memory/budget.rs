//! How much memory a result may take. A system may grant any allocation, and kill the process that fills it.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gawky_kernels::{Failure, Result};

/// The system is not asked about less than this.
const ALWAYS_FREE: usize = 64 << 20;

/// The memory that some work has claimed, of what was free when it began.
#[derive(Default)]
pub struct MemoryBudget {
    claimed: AtomicUsize,
    free: OnceLock<usize>,
}

impl MemoryBudget {
    /// Claims bytes until the work ends.
    pub fn claim(&self, bytes: usize) -> Result<()> {
        self.require(bytes).map(|()| _ = self.claimed.fetch_add(bytes, Relaxed))
    }

    /// Fails unless these bytes fit beside those that are claimed.
    pub fn require(&self, bytes: usize) -> Result<()> {
        let total = self.claimed.load(Relaxed).saturating_add(bytes);
        match (total > ALWAYS_FREE).then(|| self.free()) {
            Some(free) if total > free => {
                Err(Failure::OutOfMemory(format!("the result needs more than the {} MiB free on the host", free >> 20)))
            }
            _ => Ok(()),
        }
    }

    /// The bytes that may be claimed. Some is left for the rest of the program, and for what is not counted.
    pub fn free(&self) -> usize {
        let free = || {
            let in_groups = free_in_control_groups(|path| std::fs::read_to_string(path).ok());
            free_on_machine().into_iter().chain(in_groups).min().map_or(usize::MAX, |free| free / 8 * 7)
        };
        *self.free.get_or_init(free)
    }
}

/// With swap. `None` if the system does not say.
fn free_on_machine() -> Option<usize> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let free = system.available_memory().saturating_add(system.free_swap());
    (system.total_memory() > 0).then(|| free.try_into().unwrap_or(usize::MAX))
}

/// The least that Linux's control groups have left. sysinfo counts cached files as used, though they would make way.
fn free_in_control_groups(read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let number = |path: &Path, label: &str| -> Option<usize> {
        read(path)?.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
    };
    let groups = read(Path::new("/proc/self/cgroup"))?;
    let own = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let left = own.ancestors().map(|group| Path::new("/sys/fs/cgroup").join(group)).filter_map(|group| {
        Some(number(&group.join("memory.max"), "")?.saturating_sub(number(&group.join("memory.stat"), "anon ")?))
    });
    left.min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_control_group_counts() {
        let free = |job: &'static str| {
            free_in_control_groups(|path| {
                Some(String::from(match path.to_str()?.replace('\\', "/").as_str() {
                    "/proc/self/cgroup" => "0::/job/step\n",
                    "/sys/fs/cgroup/job/step/memory.max" => "max\n",
                    "/sys/fs/cgroup/job/memory.max" => job,
                    "/sys/fs/cgroup/job/memory.stat" => "anon_thp 7\nanon 100\nfile 800\n",
                    _ => return None,
                }))
            })
        };
        assert_eq!([free("1000\n"), free("max\n"), free_in_control_groups(|_| None)], [Some(900), None, None]);
    }

    #[test]
    fn more_than_the_machine_has_is_refused() {
        assert!(MemoryBudget::default().require(ALWAYS_FREE + 1).is_ok());
        assert!(matches!(MemoryBudget::default().require(usize::MAX / 2), Err(Failure::OutOfMemory(_))));
    }

    #[test]
    fn claims_that_each_fit_are_refused_together() {
        let budget = MemoryBudget { free: (3 * ALWAYS_FREE).into(), ..MemoryBudget::default() };
        assert!(budget.claim(2 * ALWAYS_FREE).is_ok() && budget.require(ALWAYS_FREE).is_ok());
        assert!(matches!(budget.claim(2 * ALWAYS_FREE), Err(Failure::OutOfMemory(_))));
    }
}
