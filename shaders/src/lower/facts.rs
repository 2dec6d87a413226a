//! What the host knows of a run's arguments.

use gawky_kernels::{DType, Domain, HostBuffer, Native, Scalar, Stage};

use super::Interval;

/// A summary of offsets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ListStats {
    /// The last offset.
    pub elements: u64,
    /// No list is longer.
    pub longest: u64,
}

impl ListStats {
    /// `None` unless the buffer is offsets that start at 0 and never decrease.
    pub fn measure(buffer: &HostBuffer) -> Option<ListStats> {
        match buffer.dtype() {
            DType::I32 => ListStats::of::<i32>(buffer.as_slice()),
            DType::U32 => ListStats::of::<u32>(buffer.as_slice()),
            DType::I64 => ListStats::of::<i64>(buffer.as_slice()),
            _ => None,
        }
    }

    fn of<T: Native + Into<i64>>(offsets: &[T]) -> Option<ListStats> {
        /// Most integer buffers are not offsets, and show it in their first block. Within one there is no branch.
        const BLOCK: usize = 1024;
        let (_, &last) = offsets.first().filter(|&&first| first.into() == 0).zip(offsets.last())?;
        let mut longest = 0;
        for (starts, stops) in offsets.chunks(BLOCK).zip(offsets[1..].chunks(BLOCK)) {
            // An offset that is negative or decreases sets the sign bit.
            let (mut signs, mut any_bits) = (0, 0);
            let lengths = || starts.iter().zip(stops).map(|(&start, &stop)| stop.into().wrapping_sub(start.into()));
            for (length, &stop) in lengths().zip(stops) {
                (signs, any_bits) = (signs | length | stop.into(), any_bits | length);
            }
            if signs < 0 {
                return None;
            }
            // No length exceeds the union of their bits. Few processors can take a maximum of 64-bit vectors.
            if any_bits > longest {
                longest = lengths().fold(longest, i64::max);
            }
        }
        Some(ListStats { elements: last.into() as u64, longest: longest as u64 })
    }
}

pub(crate) struct Facts {
    pub rows: u64,
    /// For each `Stored` domain.
    pub lists: Vec<Option<ListStats>>,
    pub inputs: Vec<InputFacts>,
    pub params: Vec<Scalar>,
}

#[derive(Clone, Copy)]
pub(crate) struct InputFacts {
    pub len: u64,
    pub on_host: bool,
    pub interval: Option<Interval>,
}

impl Facts {
    /// Stands in for arguments when there are none: many rows of a few elements each.
    pub fn typical(stage: &Stage) -> Facts {
        const ROWS: u64 = 1000;
        const MEAN: u64 = 3;
        let lists = |id| {
            let elements = ROWS.saturating_mul(MEAN.saturating_pow(stage.lineage(id).count() as u32 - 1));
            matches!(stage[id], Domain::Stored { .. }).then_some(ListStats { elements, longest: 16 })
        };
        Facts {
            rows: ROWS,
            lists: stage.domain_ids().map(lists).collect(),
            inputs: vec![InputFacts { len: ROWS, on_host: false, interval: None }; stage.inputs.len()],
            params: stage.params.iter().map(|&dtype| Scalar::int(dtype, MEAN.into())).collect(),
        }
    }
}
