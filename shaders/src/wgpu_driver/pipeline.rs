//! A shader compiled by wgpu.

use std::borrow::Cow;
use std::ops::Range;

use crate::Shader;

pub(super) struct Pipeline {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroupLayout,
    immediate_words: usize,
}

impl Pipeline {
    /// The layout is explicit, since an automatic one drops the bindings that the entry point does not use.
    pub(super) fn new(device: &wgpu::Device, shader: &Shader, cache: Option<&wgpu::PipelineCache>) -> Pipeline {
        let label = Some(shader.name.as_str());
        let entries: Vec<_> = shader.module.global_variables.iter().filter_map(|(_, global)| entry(global)).collect();
        let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&bindings)],
            immediate_size: 4 * shader.immediate_words() as u32,
        });

        let source = wgpu::ShaderSource::Naga(Cow::Owned(shader.module.clone()));
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: the only check left out guards against endless loops, and every loop in gawky's kernels ends.
        let module =
            unsafe { device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &module,
            entry_point: None,
            // Where a driver cannot do that itself, one thread would zero it all while the others wait.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache,
        });
        Pipeline { pipeline, bindings, immediate_words: shader.immediate_words() }
    }

    pub(super) fn bind<'a>(
        &self,
        device: &wgpu::Device,
        ranges: impl Iterator<Item = (&'a wgpu::Buffer, &'a Range<u64>)>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, (buffer, range)): (u32, (&'a wgpu::Buffer, &Range<u64>))| {
            let size = wgpu::BufferSize::new(range.end - range.start);
            let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: range.start, size });
            wgpu::BindGroupEntry { binding, resource }
        };
        let entries: Vec<_> = (0..).zip(ranges).map(entry).collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &self.bindings, entries: &entries })
    }

    pub(super) fn dispatch(
        &self,
        pass: &mut wgpu::ComputePass,
        group: &wgpu::BindGroup,
        immediates: &[u32],
        workgroups: u32,
    ) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, group, &[]);
        if self.immediate_words > 0 {
            let mut immediates = immediates.to_vec();
            immediates.resize(self.immediate_words, 0);
            pass.set_immediates(0, bytemuck::cast_slice(&immediates));
        }
        pass.dispatch_workgroups(workgroups, 1, 1);
    }
}

fn entry(global: &naga::GlobalVariable) -> Option<wgpu::BindGroupLayoutEntry> {
    let naga::AddressSpace::Storage { access } = global.space else { return None };
    let ty = wgpu::BufferBindingType::Storage { read_only: !access.contains(naga::StorageAccess::STORE) };
    Some(wgpu::BindGroupLayoutEntry {
        binding: global.binding.as_ref()?.binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    })
}
