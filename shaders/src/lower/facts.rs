//! What the host knows of a run's arguments.

use gawky_kernels::{DType, Domain, HostBuffer, Native, Scalar, Stage};

use super::Interval;

/// A summary of offsets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lists {
    /// The last offset.
    pub elements: u64,
    /// No list is longer.
    pub longest: u64,
}

impl Lists {
    /// `None` unless the buffer is offsets that start at 0 and never decrease.
    pub fn measure(buffer: &HostBuffer) -> Option<Lists> {
        match buffer.dtype() {
            DType::I32 => Lists::of::<i32>(buffer.as_slice()),
            DType::U32 => Lists::of::<u32>(buffer.as_slice()),
            DType::I64 => Lists::of::<i64>(buffer.as_slice()),
            _ => None,
        }
    }

    fn of<T: Native + Into<i64>>(offsets: &[T]) -> Option<Lists> {
        let (mut previous, mut longest) = (offsets.first().map(|&first| first.into()).filter(|&first| first == 0)?, 0);
        for &offset in offsets {
            let offset = offset.into();
            if offset < previous {
                return None;
            }
            (previous, longest) = (offset, longest.max(offset - previous));
        }
        Some(Lists { elements: previous as u64, longest: longest as u64 })
    }
}

pub(crate) struct Facts {
    pub rows: u64,
    /// For each `Stored` domain.
    pub lists: Vec<Option<Lists>>,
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
            matches!(stage[id], Domain::Stored { .. }).then_some(Lists { elements, longest: 16 })
        };
        Facts {
            rows: ROWS,
            lists: stage.domain_ids().map(lists).collect(),
            inputs: vec![InputFacts { len: ROWS, on_host: false, interval: None }; stage.inputs.len()],
            params: stage.params.iter().map(|&dtype| Scalar::int(dtype, MEAN.into())).collect(),
        }
    }
}
