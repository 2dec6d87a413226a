//! Arguments that a back end must refuse, with the kind of failure that the interpreter gives.

use gawky_kernels::DType::{F32, I32};
use gawky_kernels::{Arguments, BinsId, Buffer, DomainId, Fold, HostBuffer, Op, Output, Scalar};

use super::builder::{Builder, ListKind};
use super::{Case, Family};

const ROWS: DomainId = DomainId::ROWS;

type Spoil = fn(&mut Arguments);

/// Ways to spoil the arguments of [`histogram`].
const SPOILS: &[(&str, Spoil)] = &[
    ("too few offsets", |arguments| shorten(&mut arguments.inputs[0], 3)),
    ("no offsets", |arguments| shorten(&mut arguments.inputs[0], 0)),
    ("offsets past the content", |arguments| shorten(&mut arguments.inputs[1], 4)),
    ("too few values for the rows", |arguments| shorten(&mut arguments.inputs[2], 2)),
    ("too many rows", |arguments| arguments.rows = 1 << 20),
    ("a missing input", |arguments| arguments.inputs.truncate(2)),
    ("an input of another dtype", |arguments| arguments.inputs[1] = HostBuffer::from(vec![0u8; 5]).into()),
    ("a missing parameter", |arguments| arguments.params.truncate(1)),
    ("a parameter of another dtype", |arguments| arguments.params[0] = 2.0f32.into()),
    ("a negative size", |arguments| arguments.params[0] = (-1i32).into()),
    ("a negative length", |arguments| arguments.params[1] = (-1i64).into()),
    ("missing bins", |arguments| arguments.bins.clear()),
];

pub fn families() -> Vec<Family> {
    let spoiled = |&lists: &ListKind| Family {
        name: format!("a histogram of {lists:?} lists"),
        samples: SPOILS.iter().map(|(name, _)| (name.to_string(), 0)).collect(),
        make: Box::new(move |sample, _| {
            let mut case = histogram(lists);
            SPOILS[sample].1(&mut case.arguments);
            case
        }),
    };
    let oversize = |lists: ListKind| Family {
        name: format!("{lists:?} lists within lists"),
        samples: vec![("2^31 positions in one row".into(), 0), ("2^32 positions in one row".into(), 0)],
        make: Box::new(move |sample, _| oversize(lists, 2 << sample)),
    };
    ListKind::STORED.iter().map(spoiled).chain([ListKind::Expand, ListKind::Regular].map(oversize)).collect()
}

fn shorten(buffer: &mut Buffer, len: usize) {
    *buffer = buffer.host().expect("cases are built on the host").slice(0..len).into();
}

fn histogram(lists: ListKind) -> Case {
    let mut builder = Builder::new(3);
    let elements = builder.nest(ROWS, lists, &[3, 0, 2]);
    let value = builder.column(elements, F32, vec![Scalar::from(0.5f32); 5]);
    let per_row = builder.column(ROWS, I32, vec![Scalar::from(7i32); 3]);
    let pairs = builder.nest(ROWS, ListKind::Regular, &[2; 3]);
    let spread = builder.spread(per_row, pairs);
    builder.store(spread);
    builder.case.arguments.bins.push(gawky_kernels::RegularBins { count: 2, low: 0.0, scale: 1.0 });
    let index = builder.value(elements, I32, Op::Bin { value, bins: BinsId(0) });
    let length = builder.param(4i64.into());
    builder.output(
        Output::Scatter { fold: Fold::Sum, index, weight: None, length },
        gawky_kernels::spec::Tolerance::EXACT,
    );
    Case { must_fail: true, ..builder.case }
}

fn oversize(lists: ListKind, outer: usize) -> Case {
    let mut builder = Builder::new(1);
    let outer_lists = builder.nest(ROWS, ListKind::Stored(I32), &[outer]);
    let inner_lists = builder.nest(outer_lists, lists, &vec![1 << 30; outer]);
    let local = builder.value(inner_lists, I32, Op::Local);
    builder.store(local);
    Case { must_fail: true, ..builder.case }
}
