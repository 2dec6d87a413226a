//! What the GPU back end assumes of a driver: the order of commands, and WGSL's meaning.

use gawky_kernels::{Failure, Result};
use gawky_shaders::{Allocation, Binding, Driver, Launch, Shader};

use crate::harness;

const HEADER: &str = "
    struct Immediates { one: u32, two: u32, three: u32 }
    var<immediate> given: Immediates;
    @group(0) @binding(0) var<storage, read> input: array<u32>;
    @group(0) @binding(1) var<storage, read_write> output: array<atomic<u32>>;
";

const IMMEDIATES: [u32; 3] = [1, 2, 3];

pub fn drivers() -> Vec<Box<dyn Driver>> {
    let opened = [
        #[cfg(feature = "wgpu")]
        ("wgpu", gawky_shaders::WgpuDriver::open(0).map(|driver| Box::new(driver) as Box<dyn Driver>)),
        #[cfg(feature = "cuda")]
        ("cuda", gawky_cuda::CudaDriver::open(0).map(|driver| Box::new(driver) as Box<dyn Driver>)),
    ];
    opened
        .into_iter()
        .filter_map(|(kind, driver)| driver.inspect_err(|cause| harness::absent(kind, kind, cause)).ok())
        .collect()
}

fn upload(driver: &dyn Driver, words: &[u32]) -> Result<Allocation> {
    let allocation = driver.allocate(4 * words.len() as u64)?;
    driver.write(&allocation, 0, bytemuck::cast_slice(words))?;
    Ok(allocation)
}

fn download(driver: &dyn Driver, allocation: &Allocation, words: usize) -> Result<Vec<u32>> {
    let mut words = vec![0; words];
    driver.read(&mut [(allocation, 0, bytemuck::cast_slice_mut(&mut words))])?;
    Ok(words)
}

/// Runs a kernel on the input `[10, 20, 30]`, with an output of zeros.
fn assert_gives(wgsl: &str, workgroups: u32, expected: &[u32]) -> Result<()> {
    for driver in drivers() {
        let program = driver.compile(&Shader::parse("test", HEADER.to_owned() + wgsl, driver.capabilities())?)?;
        let (input, output) = (upload(&*driver, &[10, 20, 30])?, upload(&*driver, &vec![0; expected.len()])?);
        let output_range = 0..4 * expected.len() as u64;
        let bindings =
            [Binding { allocation: &input, range: 0..12 }, Binding { allocation: &output, range: output_range }];
        driver.launch(&Launch { program: &program, bindings: &bindings, immediates: &IMMEDIATES, workgroups })?;
        assert_eq!(download(&*driver, &output, expected.len())?, expected, "on {}", driver.info().name);
    }
    Ok(())
}

#[test]
fn expressions_mean_what_wgsl_says() -> Result<()> {
    let cases: &[(&str, i32)] = &[
        ("pair.y + u32(triple.z) + u32(2.0 * half)", 12),
        ("input[given.one]", 20),
        ("7u / zero", 7),
        ("7u % zero", 0),
        ("lowest / -i32(given.one)", i32::MIN),
        ("lowest - 1", i32::MAX),
        ("abs(lowest)", i32::MIN),
        ("3u << (given.one + 32u)", 6),
        ("lowest >> (given.one + 29u)", -2),
        ("i32(-half)", -1),
        ("firstLeadingBit(zero)", -1),
        ("countLeadingZeros(given.one)", 31),
        ("i32(round(half + 1.0))", 2),
        ("clamp(triple * 2, vec3(9), vec3(11)).zyx[given.two]", 9),
        ("select(vec3(pair, 8u), vec3(0u), triple < vec3(5))[given.one]", 3),
        ("u32(any(pair == vec2(3u))) + 2u * u32(any(pair == vec2(4u)))", 1),
        ("array(5, 6, 7)[pair.x]", 7),
    ];
    let store = |(place, (text, _))| format!("atomicStore(&output[{place}], bitcast<u32>({text}));\n");
    let body: String = cases.iter().copied().enumerate().map(store).collect();
    let values = "let zero = given.one - 1u; let lowest = i32(given.one) << 31u; let half = f32(given.three) * 0.5;
        let pair = vec2(given.two, given.three); let triple = vec3(3, 4, 5) + i32(given.one);";
    let expected: Vec<u32> = cases.iter().map(|&(_, value)| value as u32).collect();
    assert_gives(&format!("@compute @workgroup_size(1) fn main() {{ {values} {body} }}"), 1, &expected)
}

#[test]
fn control_flow_means_what_wgsl_says() -> Result<()> {
    let wgsl = "
        var<private> total: u32;
        var<private> calls = 100u;
        fn count(amount: u32) { total += amount; calls++; }

        @compute @workgroup_size(1) fn main() {
            var i = 0u;
            loop {
                var fresh: u32;
                fresh += given.one;
                let next = i + fresh;
                if i == 5u { break; } else if (i == 1u) | (i == 2u) { continue; } else if i != 3u { count(10u); }
                let before = total;
                count(1u);
                total += total - before;
                continuing { i = next; }
            }
            atomicStore(&output[0], total);
            atomicStore(&output[1], calls);
        }";
    assert_gives(wgsl, 1, &[26, 105])
}

#[test]
fn each_workgroup_shares_memory_of_its_own() -> Result<()> {
    let wgsl = "
        var<workgroup> lanes: array<u32, 64>;
        var<workgroup> sum: atomic<u32>;

        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3<u32>) {
            lanes[lane] = 64u * group.x + lane;
            atomicStore(&sum, 0u);
            workgroupBarrier();
            atomicAdd(&sum, lanes[63u - lane] * lane);
            workgroupBarrier();
            atomicExchange(&output[group.x], atomicLoad(&sum) + lanes[63]);
            atomicOr(&output[2], 1u << (lane / 4u + 16u * group.x));
            loop {
                let old = atomicLoad(&output[3]);
                if atomicCompareExchangeWeak(&output[3], old, old + lane).exchanged { break; }
            }
        }";
    let group = |first: u32| (0..64).map(|lane| (first + 63 - lane) * lane).sum::<u32>() + first + 63;
    assert_gives(wgsl, 2, &[group(0), group(64), u32::MAX, 63 * 64])
}

#[test]
fn commands_take_effect_in_order_from_every_thread() {
    for driver in drivers() {
        let shuffle = |seed: u32| {
            let (source, target) = (upload(&*driver, &[0])?, upload(&*driver, &[seed; 100])?);
            for place in 0..98 {
                driver.write(&source, 0, &(seed + place).to_le_bytes())?;
                driver.copy(&source, 0..4, &target, 4 * u64::from(place))?;
            }
            driver.clear(&target, 392..396)?;
            download(&*driver, &target, 100)
        };
        std::thread::scope(|scope| {
            for (seed, thread) in [1000, 2000, 3000].map(|seed| (seed, scope.spawn(move || shuffle(seed)))) {
                assert_eq!(thread.join().unwrap(), Ok((seed..seed + 98).chain([0, seed]).collect()));
            }
        });
    }
}

#[test]
fn transfers_larger_than_the_staging_buffers_arrive_whole() -> Result<()> {
    let words: Vec<u32> = (0..9_000_001).collect();
    for driver in drivers() {
        let (small, large) = (upload(&*driver, &[7, 8])?, upload(&*driver, &words)?);
        let (mut first, mut second, mut third) = ([0; 4], vec![0u32; words.len() - 1], [0; 4]);
        let middle = bytemuck::cast_slice_mut(&mut second);
        driver.read(&mut [(&small, 4, &mut first), (&large, 4, middle), (&small, 0, &mut third)])?;
        assert_eq!((first, third), ([8, 0, 0, 0], [7, 0, 0, 0]));
        assert!(second == words[1..], "on {}", driver.info().name);
    }
    Ok(())
}

#[test]
fn a_large_upload_comes_between_the_commands_before_and_after_it() -> Result<()> {
    const WORDS: usize = 100_000;
    let wgsl = "@compute @workgroup_size(1) fn main() { atomicStore(&output[0], input[0] + given.one); }";
    for driver in drivers() {
        let program = driver.compile(&Shader::parse("test", HEADER.to_owned() + wgsl, driver.capabilities())?)?;
        let (large, seen) = (upload(&*driver, &[10; WORDS])?, [(); 4].map(|()| upload(&*driver, &[0])));
        let seen = seen.into_iter().collect::<Result<Vec<_>>>()?;
        let fill = |word: u32| driver.write(&large, 0, bytemuck::cast_slice(&vec![word; WORDS]));
        let bindings = [Binding { allocation: &large, range: 0..4 }, Binding { allocation: &seen[0], range: 0..4 }];
        driver.launch(&Launch { program: &program, bindings: &bindings, immediates: &IMMEDIATES, workgroups: 1 })?;
        fill(20)?;
        driver.copy(&large, 0..4, &seen[1], 0)?;
        fill(30)?;
        driver.clear(&large, 0..4)?;
        fill(40)?;
        driver.copy(&large, 0..4, &seen[2], 0)?;
        driver.synchronize()?;
        driver.write(&large, 0, &[1; 4])?;
        fill(50)?;
        driver.copy(&large, 0..4, &seen[3], 0)?;
        let seen = seen.iter().map(|word| Ok(download(&*driver, word, 1)?[0])).collect::<Result<Vec<_>>>()?;
        assert_eq!(seen, [11, 20, 40, 50], "on {}", driver.info().name);
    }
    Ok(())
}

#[test]
fn running_out_of_memory_leaves_the_device_usable() -> Result<()> {
    for driver in drivers() {
        assert!(matches!(driver.allocate(1 << 50), Err(Failure::OutOfMemory(_))), "on {}", driver.info().name);
        assert_eq!(download(&*driver, &upload(&*driver, &[1, 2])?, 2)?, [1, 2]);
    }
    Ok(())
}
