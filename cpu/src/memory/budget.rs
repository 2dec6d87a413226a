//! How much memory a result may take. Linux grants any number of allocations, and kills the process that fills them.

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
        let free = || free_bytes(|path| std::fs::read_to_string(path).ok()).map_or(usize::MAX, |free| free / 8 * 7);
        *self.free.get_or_init(free)
    }
}

/// The least that the machine and the process's control groups have left. `None` on systems other than Linux.
fn free_bytes(read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let number = |path: &Path, label: &str| -> Option<usize> {
        read(path)?.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
    };
    let machine = |label| Some(number(Path::new("/proc/meminfo"), label)?.saturating_mul(1024));
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
    let own = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let left = own.ancestors().map(|group| Path::new("/sys/fs/cgroup").join(group)).filter_map(|group| {
        Some(number(&group.join("memory.max"), "")?.saturating_sub(number(&group.join("memory.stat"), "anon ")?))
    });
    Some(left.fold(machine("MemAvailable:")?.saturating_add(machine("SwapFree:")?), usize::min))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_of_the_machine_and_the_control_groups_counts() {
        let free = |job: &'static str| {
            free_bytes(|path| {
                Some(String::from(match path.to_str()?.replace('\\', "/").as_str() {
                    "/proc/meminfo" => "MemTotal:  9 kB\nMemAvailable:    3 kB\nSwapFree:  1 kB\n",
                    "/proc/self/cgroup" => "0::/job/step\n",
                    "/sys/fs/cgroup/job/step/memory.max" => "max\n",
                    "/sys/fs/cgroup/job/memory.max" => job,
                    "/sys/fs/cgroup/job/memory.stat" => "anon_thp 7\nanon 100\nfile 800\n",
                    _ => return None,
                }))
            })
        };
        assert_eq!([free("1000\n"), free("max\n"), free_bytes(|_| None)], [Some(900), Some(4096), None]);
    }

    #[test]
    fn claims_that_each_fit_are_refused_together() {
        let budget = MemoryBudget { free: (3 * ALWAYS_FREE).into(), ..MemoryBudget::default() };
        assert!(budget.claim(2 * ALWAYS_FREE).is_ok() && budget.require(ALWAYS_FREE).is_ok());
        assert!(matches!(budget.claim(2 * ALWAYS_FREE), Err(Failure::OutOfMemory(_))));
    }
}
