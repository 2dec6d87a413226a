//! Stages that cross several levels of lists, in the ways that analyses do.

use fastrand::Rng;
use gawky_kernels::DType::{Bool, F32, I32};
use gawky_kernels::spec::Tolerance;
use gawky_kernels::{Binary, Domain, DomainId, Extreme, Fold, Op, Output, Scalar, ValueId};

use super::builder::{Builder, ListKind};
use super::shapes::{self, Shape};
use super::{Case, Family};

const ROWS: DomainId = DomainId::ROWS;

pub fn families() -> Vec<Family> {
    let kinds = |turn: usize| [ListKind::STORED[turn % 3]].into_iter().chain(ListKind::OTHERS[..4].iter().copied());
    let mut families = Vec::new();
    for (turn, outer) in kinds(0).enumerate() {
        let is_addressable = matches!(outer, ListKind::Stored(_) | ListKind::Regular);
        for inner in kinds(turn + 1).filter(|inner| is_addressable || !matches!(inner, ListKind::Stored(_))) {
            let shapes = [shapes::degenerate(), vec![shapes::ordinary()], shapes::edges()[1..3].to_vec()].concat();
            let make = move |counts: &[usize], rng: &mut Rng| two_levels(outer, inner, counts, rng);
            families.push(family(format!("{inner:?} lists within {outer:?} lists"), shapes, make));
        }
    }
    for (n, filtered) in [(2, false), (2, true), (3, false), (3, true)] {
        let skewed = Shape { name: "one list of 40".into(), counts: vec![2, 0, 40, 5, 3] };
        let shapes = [shapes::degenerate(), vec![shapes::ordinary(), shapes::sparse(), skewed]].concat();
        let name = format!("the best {n} of {} lists", if filtered { "filtered" } else { "stored" });
        families.push(family(name, shapes, move |counts, rng| best_tuple(n, filtered, counts, rng)));
    }
    let shapes =
        [shapes::degenerate(), vec![shapes::ordinary(), shapes::sparse()], shapes::edges()[3..4].to_vec()].concat();
    families.push(family("the nearest of another list".into(), shapes, nearest));
    families
}

fn family(name: String, shapes: Vec<Shape>, make: impl Fn(&[usize], &mut Rng) -> Case + 'static) -> Family {
    let samples = shapes.iter().map(|shape| (shape.name.clone(), shape.size())).collect();
    Family { name, samples, make: Box::new(move |sample, rng| make(&shapes[sample].counts, rng)) }
}

fn numbers(builder: &mut Builder, domain: DomainId, rng: &mut Rng) -> ValueId {
    let elements = (0..builder.period(domain)).map(|_| Scalar::from(rng.i32(0..100))).collect();
    builder.column(domain, I32, elements)
}

fn two_levels(outer: ListKind, inner: ListKind, counts: &[usize], rng: &mut Rng) -> Case {
    let mut builder = Builder::new(counts.len());
    let outer = builder.nest(ROWS, outer, counts);
    let counts: Vec<usize> =
        (0..builder.period(outer)).map(|list| if list == 5 { 600 } else { rng.usize(..3) }).collect();
    let inner = builder.nest(outer, inner, &counts);
    let [top, middle, bottom] = [ROWS, outer, inner].map(|domain| numbers(&mut builder, domain, rng));

    let [from_top, from_middle] = [top, middle].map(|value| builder.spread(value, inner));
    let mixed = builder.binary(Binary::Mul, from_top, bottom);
    let mixed = builder.binary(Binary::Sub, mixed, from_middle);
    let places = builder.value(inner, I32, Op::Local);
    let mixed = builder.binary(Binary::Add, mixed, places);
    builder.store(mixed);
    let total = builder.reduce(Fold::Sum, mixed, ROWS);
    builder.store(total);
    let lengths = builder.count(inner, outer);
    builder.output(Output::Offsets(lengths), Tolerance::EXACT);
    for (local, within) in [(top, ROWS), (middle, ROWS), (bottom, outer)] {
        let local = builder.binary_with(Binary::Fmod, local, 5);
        let picked = builder.value(builder.stage()[local].domain, I32, Op::Pick { from: mixed, within, local });
        builder.output(Output::Values(picked), Tolerance::InRange);
    }
    builder.case
}

/// Scores each tuple of a list's items, and finds an item of the best one.
fn best_tuple(n: u32, filtered: bool, counts: &[usize], rng: &mut Rng) -> Case {
    let mut builder = Builder::new(counts.len());
    let stored = builder.nest(ROWS, ListKind::STORED[0], counts);
    let mut from = numbers(&mut builder, stored, rng);
    let mut items = builder.value(ROWS, I32, Op::Count(stored));
    if filtered {
        let mask = builder.binary_with(Binary::Lt, from, 80);
        let kept = builder.domain(Domain::Filter { parent: stored, mask });
        (from, items) = (builder.spread(from, kept), builder.count(kept, ROWS));
    }
    let tuples = builder.domain(Domain::Choose { parent: ROWS, items, n });
    let mut score = builder.constant(tuples, 0i32.into());
    for slot in 0..n {
        let local = builder.value(tuples, I32, Op::Slot(slot));
        let item = builder.value(tuples, I32, Op::Pick { from, within: ROWS, local });
        score = builder.binary(if slot == 1 { Binary::Sub } else { Binary::Add }, score, item);
    }
    let allowed = builder.binary_with(Binary::Lt, score, 30);
    let any = builder.reduce(Fold::Max, allowed, ROWS);
    let value = builder.value(tuples, F32, Op::Cast(score));
    let rank = builder.value(ROWS, I32, Op::ArgReduce { extreme: Extreme::Max, value, mask: Some(allowed) });
    builder.store(rank);
    let local = builder.value(ROWS, I32, Op::Unrank { items, rank, n, slot: n - 1 });
    let item = builder.value(ROWS, I32, Op::Pick { from, within: ROWS, local });
    let found = builder.domain(Domain::Filter { parent: ROWS, mask: any });
    let (index, length) = (builder.spread(item, found), builder.param(100i64.into()));
    builder.store(index);
    builder.output(Output::Scatter { fold: Fold::Sum, index, weight: None, length }, Tolerance::EXACT);
    builder.case
}

/// Keeps the items that have no equal in another list of their row, and sums them.
fn nearest(counts: &[usize], rng: &mut Rng) -> Case {
    let mut builder = Builder::new(counts.len());
    let reversed: Vec<usize> = counts.iter().rev().copied().collect();
    let (own, other) =
        (builder.nest(ROWS, ListKind::STORED[1], counts), builder.nest(ROWS, ListKind::STORED[2], &reversed));
    let [mine, from] = [own, other].map(|domain| numbers(&mut builder, domain, rng));
    let counts = builder.value(ROWS, I32, Op::Count(other));
    let counts = builder.spread(counts, own);
    let pairs = builder.domain(Domain::Expand { parent: own, counts });
    let local = builder.value(pairs, I32, Op::Local);
    let (left, right) =
        (builder.spread(mine, pairs), builder.value(pairs, I32, Op::Pick { from, within: ROWS, local }));
    let apart = builder.binary(Binary::Ne, left, right);
    let mask = builder.value(own, Bool, Op::Reduce { fold: Fold::Min, value: apart });
    let kept = builder.domain(Domain::Filter { parent: own, mask });
    let survivors = builder.spread(mine, kept);
    let total = builder.reduce(Fold::Sum, survivors, ROWS);
    builder.store(total);
    builder.case
}
