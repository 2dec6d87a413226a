//! Finds the devices that wgpu can reach, and what each can do.

use std::sync::{Arc, Mutex, PoisonError};

use gawky_kernels::{BackendKind, DeviceInfo};
use wgpu::{Adapter, AdapterInfo, Backend, DeviceType, Features};

use crate::Capabilities;

/// The budget of a device whose memory is not known.
const DEFAULT_BUDGET: u64 = 4 << 30;

static ADAPTERS: Mutex<Option<Arc<[Adapter]>>> = Mutex::new(None);

/// Real GPUs first, and each physical device once.
pub(super) fn find() -> Arc<[Adapter]> {
    ADAPTERS.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| enumerate().into()).clone()
}

/// The adapter of a lost device may be lost with it: on DX12 it holds that device.
pub(super) fn forget() {
    *ADAPTERS.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

fn enumerate() -> Vec<Adapter> {
    // Creating an instance without a back end panics.
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let mut adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters.retain(|adapter| adapter.features().contains(Features::IMMEDIATES));
    adapters.sort_by_key(|adapter| preference(&adapter.get_info()));

    let mut distinct: Vec<Adapter> = Vec::new();
    for adapter in adapters {
        if !distinct.iter().any(|known| is_same_device(&known.get_info(), &adapter.get_info())) {
            distinct.push(adapter);
        }
    }
    distinct
}

/// Vulkan comes before DX12 because only it has float64.
fn preference(info: &AdapterInfo) -> (u8, bool) {
    let rank = match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    };
    (rank, info.backend != Backend::Vulkan)
}

/// Two cards of one model are listed by the same driver; one card is listed twice by two drivers or APIs.
fn is_same_device(a: &AdapterInfo, b: &AdapterInfo) -> bool {
    let same_model = (a.vendor, a.device) == (b.vendor, b.device);
    let same_slot = a.device_pci_bus_id == b.device_pci_bus_id;
    let has_identity = !a.device_pci_bus_id.is_empty() || a.device_type == DeviceType::Cpu;
    same_model && (a.backend != b.backend || same_slot && has_identity)
}

/// The optional features that kernels use, of those that the adapter has.
pub(super) fn features(adapter: &Adapter) -> Features {
    let mut wanted = Features::IMMEDIATES | Features::SUBGROUP | Features::PIPELINE_CACHE;
    // With more than 8 lanes, lavapipe's compiler crashes on a comparison of 64-bit values.
    let info = adapter.get_info();
    if !(info.name.starts_with("llvmpipe") && info.subgroup_max_size > 8) {
        wanted |= Features::SHADER_F64 | Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS;
    }
    adapter.features() & wanted
}

pub(super) fn capabilities(adapter: &Adapter) -> Capabilities {
    let (features, limits, info) = (features(adapter), adapter.limits(), adapter.get_info());
    Capabilities {
        float64: features.contains(Features::SHADER_F64 | Features::SHADER_INT64),
        atomic64: features.contains(Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS),
        ieee_floats: false,
        bindings: limits
            .max_storage_buffers_per_shader_stage
            .min(limits.max_buffers_and_acceleration_structures_per_shader_stage),
        largest_binding: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
        binding_alignment: limits.min_storage_buffer_offset_alignment.into(),
        workgroups: limits.max_compute_workgroups_per_dimension,
        threads: limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x),
        subgroups: features.contains(Features::SUBGROUP).then_some(info.subgroup_min_size..=info.subgroup_max_size),
        workgroup_memory: limits.max_compute_workgroup_storage_size,
        immediates: limits.max_immediate_size,
        memory_budget: memory(adapter).map_or(DEFAULT_BUDGET, |bytes| bytes / 4 * 3),
        watchdog_work: watchdog_work(adapter.get_info().device_type),
    }
}

/// wgpu cannot tell whether there is a watchdog. Windows and macOS always have one, and Linux's drivers mostly do, but
/// without a desktop to keep alive it is safe to come nearer to theirs.
fn watchdog_work(kind: DeviceType) -> Option<u64> {
    let has_display = cfg!(any(windows, target_vendor = "apple"))
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    let work = match kind {
        DeviceType::Cpu => return None,
        DeviceType::DiscreteGpu => Capabilities::DISCRETE_WORK,
        _ => Capabilities::DISCRETE_WORK / 4,
    };
    Some(if has_display { work } else { 4 * work })
}

/// The bytes that a device may use, if that is known.
fn memory(adapter: &Adapter) -> Option<u64> {
    match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => dedicated_memory(adapter),
        // Windows and Linux let such a GPU have half of the host's memory, and macOS somewhat more.
        DeviceType::IntegratedGpu | DeviceType::Cpu => host_memory().map(|bytes| bytes / 2),
        DeviceType::VirtualGpu | DeviceType::Other => None,
    }
}

fn host_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory);
    (bytes > 0).then_some(bytes)
}

pub(super) fn describe(index: usize, adapter: &Adapter) -> DeviceInfo {
    let (info, capabilities) = (adapter.get_info(), capabilities(adapter));
    DeviceInfo {
        kind: BackendKind::Wgpu,
        index,
        name: info.name,
        driver: format!("{:?} {} {}", info.backend, info.driver, info.driver_info).trim().to_owned(),
        software: info.device_type == DeviceType::Cpu,
        float64: capabilities.float64,
        memory_budget: Some(capabilities.memory_budget),
        largest_binding: Some(capabilities.largest_binding),
    }
}

/// wgpu does not report the size of a device's memory, but Vulkan does.
#[cfg(any(target_os = "linux", windows))]
fn dedicated_memory(adapter: &Adapter) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: the handles are only queried, while the adapter keeps them alive.
    let memory = unsafe {
        let vulkan = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        vulkan.shared_instance().raw_instance().get_physical_device_memory_properties(vulkan.raw_physical_device())
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    heaps.filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0).map(|heap| heap.size).max()
}

#[cfg(not(any(target_os = "linux", windows)))]
fn dedicated_memory(_: &Adapter) -> Option<u64> {
    None
}
