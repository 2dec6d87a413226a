//! A device that fails, which only the driver's insides can bring about.

use super::*;
use crate::Binding;

fn open() -> Option<WgpuDriver> {
    let is_required = std::env::var("GAWKY_REQUIRE").is_ok_and(|kinds| kinds.contains("wgpu"));
    let opened = WgpuDriver::open(0).inspect_err(|cause| assert!(!is_required, "{cause}"));
    opened.inspect_err(|cause| eprintln!("skipped on wgpu: {cause}")).ok()
}

fn assert_lost(outcome: Result<()>, why: &str) {
    let says_so = |cause: &str| cause.contains("was lost") && cause.contains(why);
    assert!(matches!(&outcome, Err(Failure::Device(cause)) if says_so(cause)), "{outcome:?}");
}

fn increment(driver: &WgpuDriver, allocation: &Allocation) -> Result<()> {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @compute @workgroup_size(1) fn main() { words[0]++; }";
    let program = driver.compile(&Shader::parse("increment", wgsl, driver.capabilities())?)?;
    let bindings = [Binding { allocation, range: 0..4 }];
    driver.launch(&Launch { program: &program, bindings: &bindings, immediates: &[], workgroups: 1 })
}

fn first_word(driver: &WgpuDriver, allocation: &Allocation) -> Result<u32> {
    let mut bytes = [0; 4];
    driver.read(&mut [(allocation, 0, &mut bytes)]).map(|()| u32::from_le_bytes(bytes))
}

#[test]
fn a_lost_device_fails_every_call_and_says_so() -> Result<()> {
    let Some(driver) = open() else { return Ok(()) };
    let memory = driver.allocate(8)?;
    driver.clear(&memory, 0..8)?;
    assert!(!driver.is_lost());
    driver.destroyer()();

    assert_lost(driver.read(&mut [(&memory, 0, &mut [0; 8])]), "");
    assert_lost(driver.write(&memory, 0, &[0; 8]), "");
    assert_lost(driver.clear(&memory, 0..8), "");
    assert_lost(driver.allocate(8).map(drop), "");
    assert_lost(driver.synchronize(), "");
    assert!(driver.is_lost());
    Ok(())
}

#[test]
fn a_dropped_submission_is_an_error_and_never_stale_data() -> Result<()> {
    type Work = fn(&WgpuDriver, &Allocation) -> Result<()>;
    let checks: [Work; 2] = [|driver, memory| first_word(driver, memory).map(drop), |driver, _| driver.synchronize()];
    for work in [increment, |driver, memory| driver.clear(memory, 0..4)] as [Work; 2] {
        for check in checks {
            let Some(driver) = open() else { return Ok(()) };
            let memory = driver.allocate(4)?;
            driver.write(&memory, 0, &6u32.to_le_bytes())?;
            increment(&driver, &memory)?;
            assert_eq!(first_word(&driver, &memory)?, 7);

            work(&driver, &memory)?;
            drop(driver.batch().finish());
            // Later work that does finish hides nothing.
            increment(&driver, &memory)?;
            driver.flush()?;
            assert_lost(check(&driver, &memory), "dropped some work");
            assert!(driver.is_lost());
        }
    }
    Ok(())
}

#[test]
fn read_backs_share_a_staging_buffer() -> Result<()> {
    let Some(driver) = open() else { return Ok(()) };
    let (memory, mut seen) = (driver.allocate(4)?, Vec::new());
    driver.clear(&memory, 0..4)?;
    for count in 1..=3 {
        increment(&driver, &memory)?;
        assert_eq!(first_word(&driver, &memory)?, count);
        seen.push(driver.spare_staging().clone());
    }
    assert!(seen[0].len() == 1 && seen.iter().all(|spare| *spare == seen[0]));
    Ok(())
}
