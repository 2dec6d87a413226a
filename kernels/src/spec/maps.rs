//! The specifications of the operations that a map is made of.

use super::Primitive::Map;
use super::Role::{Binned, Bins, Index, Items, Mask, Rank, Table, Values};
use super::{Spec, Tolerance, store};
use crate::DType::{self, *};
use crate::stage_text::lower;
use crate::{Binary, BinsId, Op, Unary};

pub(super) fn specs() -> Vec<Spec> {
    let mut specs: Vec<Spec> = Unary::ALL.iter().copied().map(unary).collect();
    specs.extend(Binary::ALL.iter().copied().map(binary));
    specs.extend(DType::ALL.iter().copied().map(cast));
    specs.extend([select(), take(I32), take(I64), bin()]);
    specs.extend([
        unrank(1, &["int32: 4 4 | 0 3 -> 0 3"]),
        unrank(2, &["int32: 4 4 4 65536 | 0 3 5 2147450879 -> 0 1 2 65534 | 1 2 3 65535"]),
        unrank(3, &["int32: 5 5 5 | 0 6 9 -> 0 1 2 | 1 2 3 | 2 3 4"]),
        unrank(5, &["int32: 6 6 | 1 5 -> 0 1 | 1 2 | 2 3 | 3 4 | 5 5"]),
    ]);
    specs
}

fn unary(op: Unary) -> Spec {
    Spec::new(Map, lower(op), op.dtypes(), &[("x", Values)], move |stage, on| {
        store(stage, on.domain, op.result(on.dtype), Op::Unary(op, on.values[0]))
    })
    .about(op.about())
    .within(Tolerance::Ulps(op.ulps()))
    .examples(op.examples())
}

fn binary(op: Binary) -> Spec {
    let picks_a_zero = matches!(op, Binary::Minimum | Binary::Maximum);
    Spec::new(Map, lower(op), op.dtypes(), &[("x", Values), ("y", Values)], move |stage, on| {
        store(stage, on.domain, op.result(on.dtype), Op::Binary(op, on.values[0], on.values[1]))
    })
    .about(op.about())
    .within(if picks_a_zero { Tolerance::EitherZero } else { Tolerance::Ulps(op.ulps()) })
    .examples(op.examples())
}

fn cast(to: DType) -> Spec {
    let from: Vec<DType> = DType::ALL.iter().copied().filter(|from| from.casts_to(to)).collect();
    Spec::new(Map, format!("cast to {to}"), &from, &[("x", Values)], move |stage, on| {
        store(stage, on.domain, to, Op::Cast(on.values[0]))
    })
    .about(match to {
        Bool => "True unless zero.",
        F16 | F32 | F64 => "Rounds to the nearest, and halves to even.",
        I8 | I16 | U8 | U16 => "Wraps.",
        I32 | I64 | U32 | U64 => "An integer wraps. A float truncates and saturates, and NaN gives 0.",
    })
    .examples(match to {
        Bool => &["float32: -0 0.5 nan -> 0 1 1", "int64: 0 4294967296 -> 0 1"],
        I8 => &["int32: 127 128 -129 -> 127 -128 127"],
        I16 => &["int32: 32768 -5 -> -32768 -5"],
        I32 => &["float32: -2.9 3e9 nan -> -2 2147483647 0", "int8: -128 -> -128"],
        I64 => &["uint32: 4294967295 -> 4294967295", "float64: -inf -> -9223372036854775808"],
        U8 => &["uint32: 255 256 -> 255 0"],
        U16 => &["uint32: 65537 -> 1"],
        U32 => &["int32: -1 -> 4294967295", "float32: -1 3e9 -> 0 3000000000"],
        U64 => &["int32: -1 -> 18446744073709551615"],
        F16 => &["float32: 2049 2051 65520 -> 2048 2052 inf"],
        F32 => &["int32: 16777217 16777219 -> 16777216 16777220", "float64: 1e39 -> inf"],
        F64 => &["float32: 0.1 -> 0.10000000149011612", "bool: 1 -> 1"],
    })
}

fn select() -> Spec {
    let parameters = [("condition", Mask), ("then", Values), ("otherwise", Values)];
    Spec::new(Map, "select", DType::ALL, &parameters, |stage, on| {
        let op = Op::Select { condition: on.values[0], then: on.values[1], otherwise: on.values[2] };
        store(stage, on.domain, on.dtype, op)
    })
    .examples(&["float32: 1 0 | 1 nan | nan 4 -> 1 4"])
}

fn take(index: DType) -> Spec {
    Spec::new(Map, format!("take by {index}"), DType::ALL, &[("from", Table), ("index", Index(index))], |stage, on| {
        store(stage, on.domain, on.dtype, Op::Take { from: on.table, index: on.values[0] })
    })
    .within(Tolerance::InRange)
    .examples(&["int16: 10 -20 30 | 2 2 0 1 -> 30 30 10 -20"])
}

fn bin() -> Spec {
    Spec::new(Map, "bin", DType::FLOATS, &[("bins", Bins), ("x", Binned)], |stage, on| {
        store(stage, on.domain, I32, Op::Bin { value: on.values[0], bins: BinsId(0) })
    })
    .about("Slot 0 is underflow, and the last is overflow and NaN. Float32 is binned as float64.")
    .examples(&["float32: 4 0 2 | -0.1 0 0.5 1.99 2 nan -> 0 1 2 4 5 5"])
}

fn unrank(n: u32, examples: &'static [&'static str]) -> Spec {
    Spec::new(Map, format!("unrank {n}"), &[I32], &[("items", Items), ("rank", Rank(n))], move |stage, on| {
        let op = |slot| Op::Unrank { items: on.values[0], rank: on.values[1], n, slot };
        (0..n).flat_map(|slot| store(stage, on.domain, I32, op(slot))).collect()
    })
    .about("One output for each slot.")
    .within(Tolerance::InRange)
    .examples(examples)
}
