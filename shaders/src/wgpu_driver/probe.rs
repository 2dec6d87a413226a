//! Refuses software drivers that end long loops early, since they give wrong answers and no error.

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

pub(super) fn check_loops(driver: &dyn Driver) -> Result<()> {
    let program = driver.compile(&Shader::parse("probe", COUNT_TURNS, driver.capabilities())?)?;
    let (allocation, mut counted) = (driver.allocate(4)?, [0; 4]);
    driver.clear(&allocation, 0..4)?;
    let bindings = [Binding { allocation: &allocation, range: 0..4 }];
    driver.launch(&Launch { program: &program, bindings: &bindings, immediates: &[TURNS], workgroups: 1 })?;
    driver.read(&mut [(&allocation, 0, &mut counted)])?;
    match u32::from_le_bytes(counted) {
        TURNS => Ok(()),
        turns => Err(Failure::Device(format!(
            "the driver {} ends loops after {turns} turns, which would give wrong results; install a newer Mesa",
            driver.info().driver
        ))),
    }
}
