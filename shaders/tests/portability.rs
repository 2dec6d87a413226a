//! Every generated shader can be written for Vulkan, Metal and DX12. This needs no device.
//!
//! With `GAWKY_EXPORT_SHADERS=FOLDER` they are saved there, for `scripts/platform-check` to give to other compilers.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use gawky_kernel_suite::Subject;
use gawky_kernels::*;
use gawky_shaders::{Allocation, Capabilities, Driver, Gpu, GpuOptions, Launch, Program, Shader};
use naga::back::{hlsl, msl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationFlags, Validator};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

/// Translates each shader that it is asked to compile, and runs nothing.
struct Translator {
    info: DeviceInfo,
    capabilities: Capabilities,
}

impl Translator {
    /// With 64-bit types it stands for Vulkan, and without them for all three APIs.
    fn new(wide: bool) -> Translator {
        let capabilities = Capabilities {
            float64: wide,
            atomic64: wide,
            ieee_floats: false,
            bindings: 8,
            largest_binding: 1 << 27,
            binding_alignment: 256,
            workgroups: 65_535,
            threads: 256,
            subgroups: Some(4..=64),
            workgroup_memory: 16_384,
            immediates: 128,
            memory_budget: 1 << 30,
            watchdog_work: None,
        };
        Translator { info: Interpreter::default().info().clone(), capabilities }
    }
}

impl Driver for Translator {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn compile(&self, shader: &Shader) -> Result<Program> {
        let (module, wgsl) = (&shader.module, &shader.wgsl);
        let sizes = |space: fn(naga::AddressSpace) -> bool| {
            let globals = module.global_variables.iter().filter(move |(_, global)| space(global.space));
            globals.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()))
        };
        let limits = &self.capabilities;
        assert!(
            sizes(|space| space == naga::AddressSpace::WorkGroup).sum::<u32>() <= limits.workgroup_memory,
            "{wgsl}"
        );
        assert!(sizes(|space| matches!(space, naga::AddressSpace::Storage { .. })).count() as u32 <= limits.bindings);
        assert!(4 * shader.immediate_words() as u32 <= limits.immediates, "{wgsl}");

        let validate = |supported| Validator::new(ValidationFlags::all(), supported).validate(module).expect(wgsl);
        let export = |extension: &str, bytes: &[u8]| {
            if let Some(folder) = std::env::var_os("GAWKY_EXPORT_SHADERS") {
                let name = format!("{:016x}.{extension}", xxh3_64(wgsl.as_bytes()));
                std::fs::write(Path::new(&folder).join(name), bytes).expect("the folder exists");
            }
        };
        // The options are those that the wgpu driver brings about.
        let options = spv::Options {
            lang_version: (1, 5),
            bounds_check_policies: BoundsCheckPolicies { index: BoundsCheckPolicy::Restrict, ..Default::default() },
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
            force_loop_bounding: false,
            ..Default::default()
        };
        let words = spv::write_vec(module, &validate(spv::supported_capabilities()), &options, None).expect(wgsl);
        export("spv", bytemuck::cast_slice(&words));
        if !limits.float64 {
            let options = msl::Options { lang_version: (2, 4), ..Default::default() };
            let info = validate(msl::supported_capabilities());
            let (_, written) = msl::write_string(module, &info, &options, &Default::default()).expect(wgsl);
            assert!(written.entry_point_names[0].is_ok(), "{wgsl}");

            let options = hlsl::Options {
                shader_model: hlsl::ShaderModel::V6_0,
                immediates_target: Some(Default::default()),
                zero_initialize_workgroup_memory: false,
                force_loop_bounding: false,
                ..Default::default()
            };
            let info = validate(hlsl::supported_capabilities());
            let mut text = String::new();
            let written = hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, &info, None);
            assert!(written.expect(wgsl).entry_point_names[0].is_ok(), "{wgsl}");
            export("hlsl", text.as_bytes());
            export("wgsl", wgsl.as_bytes());
        }
        Ok(Arc::new(()))
    }

    fn allocate(&self, _: u64) -> Result<Allocation> {
        Ok(Arc::new(()))
    }

    fn write(&self, _: &Allocation, _: u64, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn clear(&self, _: &Allocation, _: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn copy(&self, _: &Allocation, _: Range<u64>, _: &Allocation, _: u64) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: &mut [(&Allocation, u64, &mut [u8])]) -> Result<()> {
        Ok(())
    }

    fn launch(&self, _: &Launch) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

fn translate_the_suite(wide: bool) -> Result<()> {
    let (translator, mut seen) = (Translator::new(wide), FxHashSet::default());
    // The strategies for short, medium and long lists.
    for (longest_short_list, subgroups) in [(None, true), (Some(0), true), (Some(0), false)] {
        let options = GpuOptions { longest_short_list, subgroups: Some(subgroups), ..Default::default() };
        let gpu = Gpu::new(Box::new(Translator::new(wide)), options);
        for stage in Subject::all().flat_map(Subject::stages) {
            if wide && stage.values.iter().all(|value| value.dtype != DType::F64) {
                continue;
            }
            for kernel in gpu.kernels(&stage)?.into_iter().filter(|kernel| seen.insert(kernel.source.clone())) {
                translator.compile(&Shader::parse(kernel.summary, kernel.source, &translator.capabilities)?)?;
            }
        }
    }
    assert!(seen.len() > 100, "only {} shaders", seen.len());
    Ok(())
}

#[test]
fn the_suite_s_shaders_translate_to_spir_v_msl_and_hlsl() -> Result<()> {
    translate_the_suite(false)
}

#[test]
fn the_suite_s_float64_shaders_translate_to_spir_v() -> Result<()> {
    translate_the_suite(true)
}

#[test]
fn the_shaders_of_a_radix_sort_translate() -> Result<()> {
    for (dtype, launches) in [(DType::F32, 13), (DType::I64, 25)] {
        let gpu = Gpu::new(Box::new(Translator::new(false)), GpuOptions::default());
        let mut stage = Stage::default();
        let (size, input) = (stage.add_param(DType::I32), stage.add_input(dtype));
        let list = stage.add_domain(Domain::Regular { parent: DomainId::ROWS, size });
        let key = stage.add_value(list, dtype, Op::Input(input));
        let order = stage.add_value(list, DType::I32, Op::ArgSort { first: Extreme::Min, key });
        stage.outputs.push(Output::Values(order));
        let inputs = vec![HostBuffer::from_scalars(dtype, [Scalar::zero(dtype); 9000]).into()];
        gpu.run(&stage, &Arguments { rows: 1, inputs, params: vec![9000.into()], ..Default::default() })?;
        assert_eq!((gpu.counters().compilations.get(), gpu.counters().launches.get()), (4, launches));
    }
    Ok(())
}

#[test]
fn the_shaders_that_only_large_or_unaligned_buffers_need_translate() -> Result<()> {
    let options = GpuOptions { largest_binding: Some(64), ..Default::default() };
    let gpu = Gpu::new(Box::new(Translator::new(false)), options);
    let bytes = Buffer::from(HostBuffer::from(vec![1u8; 99]));
    gpu.concatenate(DType::U8, &[bytes.clone(), bytes.clone()])?;

    let mut stage = Stage::default();
    let (from, index) = (stage.add_input(DType::U8), stage.add_value(DomainId::ROWS, DType::I64, Op::Position));
    let taken = stage.add_value(DomainId::ROWS, DType::U8, Op::Take { from, index });
    stage.outputs.push(Output::Values(taken));
    gpu.run(&stage, &Arguments { rows: 1, inputs: vec![bytes], ..Default::default() })?;
    assert_eq!(gpu.counters().compilations.get(), 3);
    Ok(())
}

#[test]
fn the_shader_that_rounds_exact_sums_translates() -> Result<()> {
    let gpu = Gpu::new(Box::new(Translator::new(false)), GpuOptions::default());
    let mut stage = Stage::default();
    let index = stage.add_value(DomainId::ROWS, DType::I64, Op::Position);
    let (weight, length) = (stage.add_value(DomainId::ROWS, DType::F64, Op::Cast(index)), stage.add_param(DType::I64));
    stage.outputs.push(Output::Scatter { fold: Fold::Sum, index, weight: Some(weight), length });
    gpu.run(&stage, &Arguments { rows: 1, params: vec![5000i64.into()], ..Default::default() })?;
    assert_eq!(gpu.counters().compilations.get(), 2);
    Ok(())
}
