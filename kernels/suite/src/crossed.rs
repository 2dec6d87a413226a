//! Crosses each specialisation of a primitive with the samples of its roles.

use std::rc::Rc;

use gawky_kernels::spec::{self, Primitive, Role, Spec};
use gawky_kernels::{DType, DomainId};

use super::builder::{Batch, Builder, ListKind, Source};
use super::samples::{self, Flavour, Sampler};
use super::shapes::{self, Shape};
use super::{Family, seeded};

/// The most operations in one stage. Batches spare a GPU most of its compiling.
const BATCH: usize = 6;

pub fn families(primitive: Primitive) -> Vec<Family> {
    let mut groups: Vec<Vec<Rc<Spec>>> = Vec::new();
    for spec in spec::all().into_iter().filter(|spec| spec.primitive == primitive) {
        match groups.iter_mut().find(|group| group[0].parameters == spec.parameters) {
            Some(group) => group.push(Rc::new(spec)),
            None => groups.push(vec![Rc::new(spec)]),
        }
    }
    let mut batches = Vec::new();
    for group in groups {
        for &dtype in DType::ALL {
            let specs: Vec<_> = group.iter().filter(|spec| spec.dtypes.contains(&dtype)).cloned().collect();
            // Casts to 64 bits take much more code where those types are in software, so they are compiled apart.
            let (wide, narrow): (Vec<_>, Vec<_>) = specs.into_iter().partition(|spec| spec.name.ends_with("64"));
            let batch = |specs: &[Rc<Spec>]| Batch { specs: specs.to_vec(), dtype, lists: None, sources: &[] };
            batches.extend(narrow.chunks(BATCH).chain(wide.chunks(BATCH)).map(batch));
        }
    }
    batches.iter().enumerate().flat_map(|(turn, batch)| variants(batch, turn)).map(family).collect()
}

fn has_lists(spec: &Spec) -> bool {
    spec.parameters.iter().any(|(_, role)| matches!(role, Role::Lists | Role::Offsets))
}

/// The ways in which a batch gets its parameters. Batches take turns at those that are too many to cross.
fn variants(batch: &Batch, turn: usize) -> Vec<Batch> {
    let spec = &batch.specs[0];
    let roles: Vec<Role> = spec.parameters.iter().map(|&(_, role)| role).collect();
    let in_lists = |lists: ListKind| Batch { lists: Some(lists), ..batch.clone() };
    let from = |sources| Batch { sources, ..batch.clone() };
    let every = || ListKind::STORED.iter().chain(ListKind::OTHERS).copied();
    let [stored, other] = [ListKind::STORED, ListKind::OTHERS].map(|kinds| in_lists(kinds[turn % kinds.len()]));
    match (spec.primitive, &roles[..]) {
        (Primitive::Map, [Role::Values, Role::Values]) => {
            let scalars: [&[Source]; 3] =
                [&[Source::Param], &[Source::Column, Source::Const(2)], &[Source::Column, Source::Const(-1)]];
            vec![batch.clone(), from(&[Source::Column, Source::Param]), from(scalars[turn % 3])]
        }
        (Primitive::Map | Primitive::Concatenate, _) => vec![batch.clone()],
        (_, [Role::Offsets]) => ListKind::STORED.iter().copied().map(in_lists).collect(),
        (_, [Role::Lists]) => every().map(in_lists).collect(),
        _ if has_lists(spec) => vec![stored, other],
        _ => vec![batch.clone(), if turn.is_multiple_of(3) { stored } else { other }],
    }
}

fn family(batch: Batch) -> Family {
    let names: Vec<&str> = batch.specs.iter().map(|spec| &spec.name[..]).collect();
    let mut name = format!("{} of {}", names.join(", "), batch.dtype);
    name.extend(batch.lists.map(|lists| format!(" in {lists:?} lists")));
    name.extend((!batch.sources.is_empty()).then(|| format!(" from {:?}", batch.sources)));
    let plan = plan(&batch, &name);
    let samples = plan.iter().map(|(shape, flavour)| (format!("{}, {flavour:?}", shape.name), shape.size())).collect();
    let make = move |sample: usize, rng: &mut _| {
        let (shape, flavour): &(Shape, Flavour) = &plan[sample];
        let mut builder = Builder::new(if batch.lists.is_some() { shape.counts.len() } else { shape.size() });
        let domain = match batch.lists {
            Some(lists) if !has_lists(&batch.specs[0]) => builder.nest(DomainId::ROWS, lists, &shape.counts),
            _ => DomainId::ROWS,
        };
        let mut sampler = Sampler::new(rng, *flavour, &shape.counts);
        builder.record(&batch, domain, |role, len| sampler.draw(role, batch.dtype, len));
        builder.case
    };
    Family { name, samples, make: Box::new(make) }
}

/// Ordinary lists get every flavour of values, and the other shapes take turns at them.
fn plan(batch: &Batch, name: &str) -> Vec<(Shape, Flavour)> {
    let flat = |rows: usize| Shape { name: format!("{rows} rows"), counts: vec![1; rows] };
    let mut plan: Vec<_> = Flavour::ALL.iter().map(|&flavour| (shapes::ordinary(), flavour)).collect();
    plan.extend(shapes::degenerate().into_iter().map(|shape| (shape, Flavour::Plain)));
    let edges = match batch.specs[0].primitive {
        Primitive::Map if batch.sources.contains(&Source::Param) => {
            plan.extend((100..124).map(|rows| (flat(rows), Flavour::Edges)));
            return plan;
        }
        Primitive::Map | Primitive::Concatenate => {
            plan.push((flat(samples::edges(batch.dtype).len().pow(2)), Flavour::Edges));
            [2, 3, 255, 1024, 2049].map(flat).to_vec()
        }
        _ => {
            let plainest = matches!(batch.lists, None | Some(ListKind::Stored(_)));
            let is_choice = matches!(batch.specs[0].parameters[0].1, Role::Choices(_));
            let widest = if batch.specs[0].dtypes.contains(&DType::F32) { DType::F32 } else { batch.dtype };
            if plainest && !is_choice && batch.dtype == widest {
                plan.extend(shapes::huge().into_iter().zip([Flavour::Ties, Flavour::Plain]));
            }
            shapes::edges()
        }
    };
    let flavours = Flavour::ALL.iter().copied().cycle().skip(seeded(name).usize(..Flavour::ALL.len()));
    plan.extend(edges.into_iter().zip(flavours));
    plan
}
