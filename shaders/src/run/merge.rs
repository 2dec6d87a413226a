//! Makes whole outputs from the parts that blocks give, and from the windows of a large scatter.

use gawky_kernels::{
    Arguments, Backend, Binary, Buffer, DType, DomainId, Failure, HostBuffer, Op, Output, Result, Scalar, Stage,
};

use super::exact_sums::slot_bytes;
use crate::Gpu;
use crate::concatenate::on_host;

/// Joins the parts of any output but a scatter.
pub(super) fn join(gpu: &Gpu, of: &Stage, rows: u64, output: Output, mut parts: Vec<Buffer>) -> Result<Buffer> {
    let dtype = of.output_dtype(&output);
    let elements: usize = parts.iter().map(Buffer::len).sum();
    match output {
        Output::Offsets(_) if elements == 0 => parts = vec![HostBuffer::from(vec![0i64]).into()],
        Output::Total { fold, .. } if elements == 0 => {
            parts = vec![HostBuffer::from_scalars(dtype, [fold.identity(dtype)]).into()];
        }
        // Each workgroup of each block gave a total. A workgroup takes hundreds of those, so this soon ends.
        Output::Total { fold, .. } if elements > 1 => {
            let mut stage = Stage::default();
            let input = Op::Input(stage.add_input(dtype));
            let value = stage.add_value(DomainId::ROWS, dtype, input);
            stage.outputs.push(Output::Total { fold, value });
            if stage == *of && elements as u64 >= rows {
                return Err(Failure::OutOfMemory(format!("{} has no room to add two totals", gpu.info().name)));
            }
            let inputs = vec![gpu.concatenate(dtype, &parts)?];
            let arguments = Arguments { rows: elements as u64, inputs, ..Arguments::default() };
            return Ok(gpu.run(&stage, &arguments)?.swap_remove(0));
        }
        _ if parts.iter().any(|part| matches!(part, Buffer::Host(_))) => return on_host(gpu, dtype, &parts),
        _ => {}
    }
    gpu.concatenate(dtype, &parts)
}

/// Moves parts to the host, to leave the device's memory to later blocks.
pub(super) fn evict(gpu: &Gpu, parts: &mut [Vec<Buffer>]) -> Result<()> {
    let mut resident: Vec<&mut Buffer> =
        parts.iter_mut().flatten().filter(|part| matches!(part, Buffer::Device(_))).collect();
    let hosts = gpu.download(&resident.iter().map(|part| (**part).clone()).collect::<Vec<_>>())?;
    resident.iter_mut().zip(hosts).for_each(|(part, host)| **part = host.into());
    Ok(())
}

/// The slots of a scatter's target, or `None` for another output.
pub(super) fn slots(output: &Output, arguments: &Arguments) -> Option<u64> {
    let Output::Scatter { length, .. } = output else { return None };
    Some(arguments.params[length.index()].as_int() as u64)
}

/// The most bytes of one scatter target that stay on the device while the rows are run.
pub(super) fn target_room(gpu: &Gpu, stage: &Stage) -> u64 {
    let scatters = stage.outputs.iter().filter(|output| matches!(output, Output::Scatter { .. })).count().max(1);
    gpu.limits.device.largest_binding.min(gpu.pool.available() / 3 / scatters as u64).max(16)
}

/// Runs a stage whose scatter targets do not all fit: each that does not is filled by itself, a window at a time.
pub(super) fn in_windows(gpu: &Gpu, stage: &Stage, arguments: &Arguments, is_large: &[bool]) -> Result<Vec<Buffer>> {
    let mut small = stage.clone();
    small.outputs =
        stage.outputs.iter().zip(is_large).filter(|(_, large)| !**large).map(|(output, _)| *output).collect();
    let mut results = gpu.run(&small, arguments)?;
    for (place, output) in stage.outputs.iter().enumerate().filter(|(place, _)| is_large[*place]) {
        results.insert(place, scatter_in_windows(gpu, stage, arguments, output)?);
    }
    Ok(results)
}

fn scatter_in_windows(gpu: &Gpu, stage: &Stage, arguments: &Arguments, output: &Output) -> Result<Buffer> {
    let (&Output::Scatter { fold, mut index, weight, .. }, Some(slots)) = (output, slots(output, arguments)) else {
        return Err(Failure::Invalid(format!("`{output}` is not a scatter")));
    };
    let (mut window, dtype, domain) = (stage.clone(), stage.output_dtype(output), stage[index].domain);
    let (start, length) = (window.add_param(DType::I64), window.add_param(DType::I64));
    if stage[index].dtype != DType::I64 {
        index = window.add_value(domain, DType::I64, Op::Cast(index));
    }
    let start = window.add_value(domain, DType::I64, Op::Param(start));
    let index = window.add_value(domain, DType::I64, Op::Binary(Binary::Sub, index, start));
    window.outputs = vec![Output::Scatter { fold, index, weight, length }];

    let stays = slots.saturating_mul(dtype.size() as u64) <= gpu.pool.available() / 3;
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < slots {
        let length = (target_room(gpu, &window) / slot_bytes(gpu, dtype)).clamp(1, slots - start);
        let mut arguments = arguments.clone();
        arguments.params.extend([start, length].map(|slot| Scalar::from(slot as i64)));
        let part = gpu.run(&window, &arguments)?;
        parts.push(if stays { part[0].clone() } else { on_host(gpu, dtype, &part)? });
        start += length;
    }
    if stays { gpu.concatenate(dtype, &parts) } else { on_host(gpu, dtype, &parts) }
}
