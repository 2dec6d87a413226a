//! The specifications of the primitives other than map.

use super::Primitive::{Argsort, Compact, Concatenate, Expand, Reduce, Scan, Scatter};
use super::Role::{self, *};
use super::{Spec, Tolerance, store};
use crate::DType::{self, F32, F64, I32, I64, U32};
use crate::stage_text::lower;
use crate::{Domain, DomainId, Extreme, Fold, Op, Output};

const ROWS: DomainId = DomainId::ROWS;

pub(super) fn specs() -> Vec<Spec> {
    let mut specs = vec![offsets(), local(), count(), spread(), pick(), compact(), concatenate()];
    specs.extend([
        choose(1, &["int32: 2 0 1 -> 0 1 0"]),
        choose(2, &["int32: 3 1 2 -> 0 0 1 0 | 1 2 2 1"]),
        choose(3, &["int32: 2 4 -> 0 0 0 1 | 1 1 2 2 | 2 3 3 3"]),
        choose(4, &["int32: 5 -> 0 0 0 0 1 | 1 1 1 2 2 | 2 2 3 3 3 | 3 4 4 4 4"]),
        choose(9, &["int32: 8 9 -> 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8"]),
    ]);
    specs.extend(Fold::ALL.iter().flat_map(|&fold| [scan(fold), reduce(fold), total(fold)]));
    specs.extend(Extreme::ALL.iter().flat_map(|&end| [arg_reduce(end), masked_arg_reduce(end), argsort(end)]));
    specs.extend([I32, I64].into_iter().flat_map(|index| [tally(index), scatter(index), scatter_max(index)]));
    specs
}

fn folded(fold: Fold) -> (Role, Tolerance) {
    match fold {
        Fold::Sum => (Terms, Tolerance::Sum),
        Fold::Product => (Factors, Tolerance::Product),
        Fold::Min | Fold::Max => (Keys, Tolerance::EitherZero),
    }
}

fn scan(fold: Fold) -> Spec {
    let (role, tolerance) = folded(fold);
    let name = format!("running {}", lower(fold));
    Spec::new(Scan, name, fold.dtypes(), &[("lists", Lists), ("x", role)], move |stage, on| {
        store(stage, on.domain, on.dtype, Op::Scan { fold, value: on.values[0] })
    })
    .within(tolerance)
    .examples(match fold {
        Fold::Sum => &["int32: 0 3 3 5 | 1 2 3 4 5 -> 1 3 6 4 9"],
        Fold::Product => &["float32: 0 3 3 5 | 2 -3 0.5 4 5 -> 2 -6 -3 4 20"],
        Fold::Min => &["float32: 0 4 5 | nan 3 nan 1 7 -> inf 3 3 1 7"],
        Fold::Max => &["int32: 0 3 5 | -4 -6 2 -9 -1 -> -4 -4 2 -9 -1"],
    })
}

fn offsets() -> Spec {
    Spec::new(Scan, "offsets", &[I32], &[("counts", Counts)], |_, on| vec![Output::Offsets(on.values[0])])
        .examples(&["int32: 3 -1 2 -> 0 3 3 5", "int32: 2147483647 2147483647 -> 0 2147483647 4294967294"])
}

fn local() -> Spec {
    Spec::new(Expand, "local", &[I32], &[("lists", Lists)], |stage, on| store(stage, on.domain, I32, Op::Local))
        .about("The place of each element in its list.")
        .examples(&["int32: 0 3 3 5 -> 0 1 2 0 1"])
}

fn count() -> Spec {
    Spec::new(Expand, "count", &[I32], &[("lists", Offsets)], |stage, on| {
        [store(stage, ROWS, I32, Op::Count(on.domain)), store(stage, on.domain, I64, Op::Position)].concat()
    })
    .about("The length of each list, and the position of each element among all.")
    .examples(&["int32: 0 3 3 5 -> 3 0 2 | 0 1 2 3 4"])
}

fn spread() -> Spec {
    Spec::new(Expand, "spread", DType::ALL, &[("x", Values), ("lists", Lists)], |stage, on| {
        store(stage, on.domain, on.dtype, Op::Spread(on.values[0]))
    })
    .about("Each element gets its list's value.")
    .examples(&["int32: 10 20 30 40 | 0 0 2 2 3 -> 20 20 40"])
}

fn pick() -> Spec {
    Spec::new(Expand, "pick", DType::ALL, &[("place", Place), ("lists", Lists), ("x", Values)], |stage, on| {
        store(stage, ROWS, on.dtype, Op::Pick { from: on.values[1], within: ROWS, local: on.values[0] })
    })
    .about("One element of each list.")
    .within(Tolerance::InRange)
    .examples(&["int32: 2 0 | 0 3 5 | 10 20 30 40 50 -> 30 40"])
}

fn choose(n: u32, examples: &'static [&'static str]) -> Spec {
    Spec::new(Expand, format!("choose {n}"), &[I32], &[("items", Choices(n))], move |stage, on| {
        let tuples = stage.add_domain(Domain::Choose { parent: on.domain, items: on.values[0], n });
        (0..n).flat_map(|slot| store(stage, tuples, I32, Op::Slot(slot))).collect()
    })
    .about("Every tuple, with one output for each slot.")
    .examples(examples)
}

fn compact() -> Spec {
    Spec::new(Compact, "filter", DType::ALL, &[("mask", Mask), ("x", Values)], |stage, on| {
        let kept = stage.add_domain(Domain::Filter { parent: on.domain, mask: on.values[0] });
        store(stage, kept, on.dtype, Op::Spread(on.values[1]))
    })
    .examples(&["uint8: 1 0 0 1 1 | 10 20 30 40 50 -> 10 40 50"])
}

fn reduce(fold: Fold) -> Spec {
    let (role, tolerance) = folded(fold);
    Spec::new(Reduce, lower(fold), fold.dtypes(), &[("lists", Lists), ("x", role)], move |stage, on| {
        store(stage, ROWS, on.dtype, Op::Reduce { fold, value: on.values[0] })
    })
    .within(tolerance)
    .examples(match fold {
        Fold::Sum => &["int32: 0 3 3 5 | 1 2 3 2147483647 1 -> 6 0 -2147483648"],
        Fold::Product => &["float32: 0 3 3 5 | 2 -3 0.5 inf 0 -> -3 1 nan"],
        Fold::Min => &["float32: 0 3 3 4 | nan 4 2 nan -> 2 inf inf", "bool: 0 2 2 | 1 0 -> 0 1"],
        Fold::Max => &["int32: 0 2 2 | -2 -1 -> -1 -2147483648", "bool: 0 2 2 | 0 1 -> 1 0"],
    })
}

fn total(fold: Fold) -> Spec {
    let (role, tolerance) = folded(fold);
    Spec::new(Reduce, format!("total {}", lower(fold)), fold.dtypes(), &[("x", role)], move |_, on| {
        vec![Output::Total { fold, value: on.values[0] }]
    })
    .within(tolerance)
    .examples(match fold {
        Fold::Sum => &["float32: 0.5 2 -1 -> 1.5"],
        Fold::Product => &["int32: 2 -3 4 -> -24", "int32: -> 1"],
        Fold::Min => &["uint32: 4294967295 7 -> 7"],
        Fold::Max => &["float32: -2 nan -1 -> -1", "float32: -> -inf"],
    })
}

fn arg_reduce(extreme: Extreme) -> Spec {
    let name = format!("arg{}", lower(extreme));
    Spec::new(Reduce, name, DType::COMPUTE, &[("lists", Lists), ("x", Keys)], move |stage, on| {
        store(stage, ROWS, I32, Op::ArgReduce { extreme, value: on.values[0], mask: None })
    })
    .examples(match extreme {
        Extreme::Min => &["float32: 0 3 3 5 8 | 8 3 3 nan 1 4 nan 2 -> 1 -1 0 2"],
        Extreme::Max => &["float32: 0 3 3 5 | 1 7 7 -inf -inf -> 1 -1 0"],
    })
}

fn masked_arg_reduce(extreme: Extreme) -> Spec {
    let name = format!("masked arg{}", lower(extreme));
    Spec::new(Reduce, name, DType::COMPUTE, &[("lists", Lists), ("x", Keys), ("mask", Mask)], move |stage, on| {
        store(stage, ROWS, I32, Op::ArgReduce { extreme, value: on.values[0], mask: Some(on.values[1]) })
    })
    .examples(match extreme {
        Extreme::Min => &["int32: 0 2 5 | 1 2 0 9 4 | 0 0 0 1 1 -> -1 2"],
        Extreme::Max => &["float32: 0 3 6 | nan 1 2 9 nan 5 | 0 1 1 0 1 1 -> 2 1"],
    })
}

fn argsort(first: Extreme) -> Spec {
    let name = format!("argsort, {} first", lower(first));
    Spec::new(Argsort, name, DType::COMPUTE, &[("lists", Lists), ("keys", Keys)], move |stage, on| {
        store(stage, on.domain, I32, Op::ArgSort { first, key: on.values[0] })
    })
    .examples(match first {
        Extreme::Min => &["float32: 0 3 3 6 | 7 2 7 0 -0 nan -> 1 0 2 2 0 1"],
        Extreme::Max => &["float32: 0 3 3 6 | 7 2 7 -0 0 nan -> 0 2 1 2 0 1"],
    })
}

fn tally(index: DType) -> Spec {
    Spec::new(Scatter, format!("tally by {index}"), &[I64], &[("length", Length), ("index", Index(index))], |_, on| {
        vec![Output::Scatter { fold: Fold::Sum, index: on.values[0], weight: None, length: on.length }]
    })
    .about("Every weight is 1.")
    .examples(&["int64: 3 | 2 0 2 3 -1 -> 1 0 2"])
}

fn scatter(index: DType) -> Spec {
    let parameters = [("length", Length), ("index", Index(index)), ("weights", Terms)];
    Spec::new(Scatter, format!("scatter by {index}"), &[I64, F32, F64], &parameters, |_, on| {
        vec![Output::Scatter { fold: Fold::Sum, index: on.values[0], weight: Some(on.values[1]), length: on.length }]
    })
    .within(Tolerance::UnorderedSum)
    .examples(&["float32: 3 | 2 0 2 9 | 1 5 3 7 -> 5 0 4"])
}

fn scatter_max(index: DType) -> Spec {
    let parameters = [("length", Length), ("index", Index(index)), ("weights", Keys)];
    Spec::new(Scatter, format!("scatter max by {index}"), &[U32], &parameters, |_, on| {
        vec![Output::Scatter { fold: Fold::Max, index: on.values[0], weight: Some(on.values[1]), length: on.length }]
    })
    .examples(&["uint32: 3 | 2 0 2 9 | 1 5 3 7 -> 5 0 3"])
}

fn concatenate() -> Spec {
    let parameters = [("first", Table), ("second", Table), ("third", Table)];
    Spec::new(Concatenate, "concatenate", DType::ALL, &parameters, |_, _| Vec::new())
        .examples(&["int8: 1 2 3 | | 4 5 -> 1 2 3 4 5"])
}
