//! Finds the faults of drivers that would give wrong answers and no error.

use gawky_kernels::{Failure, Result};

use crate::{Binding, Driver, Launch, Shader};

/// Older versions of lavapipe stop a thread's loops after 65,535 turns in all.
const TURNS: u32 = 70_000;

const COUNT_TURNS: &str = "
    struct Arguments { turns: u32 }
    var<immediate> arguments: Arguments;
    @group(0) @binding(0) var<storage, read_write> counted: array<atomic<u32>>;

    @compute @workgroup_size(1)
    fn main() {
        for (var turn = 0u; turn < arguments.turns; turn++) {
            atomicAdd(&counted[0], 1u);
        }
    }
";

/// Counts the threads whose subgroup is full, is of the size that it claims, and has a number of its own.
const COUNT_SOUND_LANES: &str = "
    struct Arguments { threads: u32 }
    var<immediate> arguments: Arguments;
    @group(0) @binding(0) var<storage, read_write> counted: array<atomic<u32>>;
    var<workgroup> seats: array<atomic<u32>, 128>;

    @compute @workgroup_size(128)
    fn main(
        @builtin(local_invocation_index) thread: u32,
        @builtin(num_subgroups) subgroups: u32,
        @builtin(subgroup_id) subgroup: u32,
        @builtin(subgroup_size) lanes: u32,
        @builtin(subgroup_invocation_id) lane: u32,
    ) {
        atomicStore(&seats[thread], 0u);
        workgroupBarrier();
        let is_first = atomicAdd(&seats[(subgroup * lanes + lane) % 128u], 1u) == 0u;
        let through = subgroupInclusiveAdd(1u);
        let is_full = (through == lane + 1u) & (subgroupShuffle(through, lanes - 1u) == lanes);
        atomicAdd(&counted[0], u32(is_first & is_full & (subgroups * lanes == arguments.threads)));
    }
";

/// Whether subgroups are as kernels assume. No API promises that they are full, and some drivers misstate their size.
pub(super) fn has_sound_subgroups(driver: &dyn Driver) -> bool {
    count(driver, COUNT_SOUND_LANES, 128) == Ok(128)
}

/// Runs one workgroup of a kernel that counts in one word.
fn count(driver: &dyn Driver, wgsl: &str, argument: u32) -> Result<u32> {
    let program = driver.compile(&Shader::parse("probe", wgsl, driver.capabilities())?)?;
    let (allocation, mut counted) = (driver.allocate(4)?, [0; 4]);
    driver.clear(&allocation, 0..4)?;
    let bindings = [Binding { allocation: &allocation, range: 0..4 }];
    driver.launch(&Launch { program: &program, bindings: &bindings, immediates: &[argument], workgroups: 1 })?;
    driver.read(&mut [(&allocation, 0, &mut counted)])?;
    Ok(u32::from_le_bytes(counted))
}

/// Refuses a software driver that ends long loops early.
pub(super) fn check_loops(driver: &dyn Driver) -> Result<()> {
    match count(driver, COUNT_TURNS, TURNS)? {
        TURNS => Ok(()),
        turns => Err(Failure::Device(format!(
            "the driver {} ends loops after {turns} turns, which would give wrong results; install a newer Mesa",
            driver.info().driver
        ))),
    }
}
