//! The positions that lie under a range of rows, in the domains where the arguments settle them.

use std::ops::Range;

use gawky_kernels::{
    Arguments, Backend, Binary, Buffer, DType, Domain, DomainId, Failure, Fold, InputId, Op, Output, ParamId, Result,
    Scalar, Stage,
};

use crate::Gpu;
use crate::limits::MAX_POSITIONS;
use crate::lower::{Facts, InputFacts, Interval, ListStats};

/// For each domain, its positions. Those of a computed domain are left empty.
pub(super) type Extent = Vec<Range<u64>>;

pub(super) fn len(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// Checks the arguments, and gives what is known of them and the extent of all rows.
pub(super) fn survey(gpu: &Gpu, stage: &Stage, arguments: &Arguments) -> Result<(Facts, Extent)> {
    stage.validate()?;
    arguments.validate(stage)?;
    let require = |input: InputId, needed: u64| match arguments.inputs[input.index()].len() as u64 {
        len if len < needed => Err(Failure::Invalid(format!("{input} has {len} elements, and {needed} are needed"))),
        _ => Ok(&arguments.inputs[input.index()]),
    };
    let (mut lists, mut extent) = (vec![None; stage.domains.len()], Extent::new());
    for id in stage.domain_ids() {
        let elements = match stage[id] {
            Domain::Rows => arguments.rows,
            Domain::Stored { parent, offsets } => {
                let count = extent[parent.index()].end;
                let summary = summarise(gpu, require(offsets, count.saturating_add(1))?, count)?;
                let summary = summary.ok_or_else(|| Failure::Invalid(format!("{offsets} does not hold offsets")))?;
                if summary.longest > MAX_POSITIONS {
                    return Err(too_long(id));
                }
                lists[id.index()].insert(summary).elements
            }
            Domain::Regular { parent, size } => extent[parent.index()].end.saturating_mul(size_of(arguments, size)),
            _ => 0,
        };
        extent.push(0..elements);
    }
    for value in &stage.values {
        if let Op::Input(input) = value.op {
            require(input, extent[value.domain.index()].end)?;
        }
    }
    let input = |buffer: &Buffer| {
        let (on_host, interval) = match buffer {
            Buffer::Host(host) => (true, Interval::measure(host)),
            Buffer::Device(device) => (false, gpu.pool.resident(device)?.interval),
        };
        Ok(InputFacts { len: buffer.len() as u64, on_host, interval })
    };
    let inputs = arguments.inputs.iter().map(input).collect::<Result<_>>()?;
    Ok((Facts { rows: arguments.rows, lists, inputs, params: arguments.params.clone() }, extent))
}

pub(super) fn too_long(domain: DomainId) -> Failure {
    Failure::Limit(format!("one row holds more than {MAX_POSITIONS} elements (of {domain})"))
}

/// The extent of the rows up to `stop` that follow another extent.
pub(super) fn advance(
    gpu: &Gpu,
    stage: &Stage,
    arguments: &Arguments,
    whole: &Extent,
    last: &Extent,
    stop: u64,
) -> Result<Extent> {
    let mut extent = Extent::new();
    for id in stage.domain_ids() {
        let parent = stage[id].parent().map(DomainId::index);
        let end = match (stage[id], parent.map(|parent| (extent[parent].end, whole[parent].end))) {
            (_, None) => stop,
            (_, Some((lists, all))) if lists == all => whole[id.index()].end,
            (Domain::Stored { offsets, .. }, Some((lists, _))) => {
                element(gpu, &arguments.inputs[offsets.index()], lists)?.as_int() as u64
            }
            (Domain::Regular { size, .. }, Some((lists, _))) => lists.saturating_mul(size_of(arguments, size)),
            _ => 0,
        };
        extent.push(last[id.index()].end..end);
    }
    Ok(extent)
}

fn size_of(arguments: &Arguments, size: ParamId) -> u64 {
    arguments.params[size.index()].as_int() as u64
}

fn element(gpu: &Gpu, offsets: &Buffer, position: u64) -> Result<Scalar> {
    match offsets {
        Buffer::Host(host) => Ok(host.get(position as usize)),
        Buffer::Device(device) => {
            let (from, size) = (&gpu.pool.resident(device)?.lease.allocation, device.dtype.size() as u64);
            Ok(Scalar::from_bits(device.dtype, gpu.read(&[(from, position * size, size)])?[0][0]))
        }
    }
}

/// Of the first `count` lists. `None` if the buffer does not hold offsets.
fn summarise(gpu: &Gpu, offsets: &Buffer, count: u64) -> Result<Option<ListStats>> {
    let device = match offsets {
        Buffer::Host(host) => return Ok(ListStats::measure(&host.slice(0..count as usize + 1))),
        Buffer::Device(device) => device,
    };
    let (known, is_whole) = (&gpu.pool.resident(device)?.lists, count + 1 == device.len as u64);
    match known.get() {
        Some(&lists) if is_whole => Ok(Some(lists)),
        Some(&lists) => Ok(Some(ListStats { elements: element(gpu, offsets, count)?.as_int() as u64, ..lists })),
        None => {
            let lists = measure(gpu, offsets, count)?;
            Ok(lists.map(|lists| if is_whole { *known.get_or_init(|| lists) } else { lists }))
        }
    }
}

/// Summarises offsets that were computed on the device, by a stage of their own.
fn measure(gpu: &Gpu, offsets: &Buffer, count: u64) -> Result<Option<ListStats>> {
    let mut stage = Stage::default();
    let (from, dtype) = (stage.add_input(offsets.dtype()), offsets.dtype());
    let mut add = |dtype, op| stage.add_value(DomainId::ROWS, dtype, op);
    let (position, one) = (add(DType::I64, Op::Position), add(DType::I64, Op::Const(1i64.into())));
    // The offset before the first is out of range, which this back end reads as 0.
    let index = add(DType::I64, Op::Binary(Binary::Sub, position, one));
    let [stop, start] = [Op::Input(from), Op::Take { from, index }].map(|op| {
        let offset = add(dtype, op);
        add(DType::U64, Op::Cast(offset))
    });
    let length = add(DType::U64, Op::Binary(Binary::Sub, stop, start));
    let totals = [(Fold::Min, stop), (Fold::Max, stop), (Fold::Max, length)];
    stage.outputs.extend(totals.map(|(fold, value)| Output::Total { fold, value }));

    let arguments = Arguments { rows: count + 1, inputs: vec![offsets.clone()], ..Arguments::default() };
    let totals = gpu.download(&gpu.run(&stage, &arguments)?)?;
    let [first, elements, longest] = [0, 1, 2].map(|output| totals[output].get(0).bits());
    // An offset that is negative or decreases wraps to a huge number.
    Ok((first == 0 && longest <= elements && elements <= i64::MAX as u64).then_some(ListStats { elements, longest }))
}
