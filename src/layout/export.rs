//! From a layout to an encoding of it, whose buffers are yet to be evaluated.

use std::sync::Arc;

use super::{Categories, Encoded, Kind, Layout, Leaf, List, Optional, Union};
use crate::plan::{Node, Segments, Source, Wanted};
use crate::types::{Class, Parameters, Storage};

/// What becomes of lists that are runs of a stored content.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    /// They keep it, and nothing is copied.
    Shared,
    /// Their items are copied, so that nothing else is read.
    Packed,
}

type Parts = (Class, Vec<Node>, Vec<Layout>);

impl Layout {
    /// What is untouched since it was decoded keeps its encoding and its buffers.
    pub fn export(&self, packing: Packing) -> Encoded<Wanted> {
        if let Some(encoded) = &self.encoded {
            return encoded.map(&mut |source| Wanted::Kept(source.clone()));
        }
        if let Some(cause) = self.unreadable_here() {
            // It is not computed, so that it does not stop the fields beside it.
            let (stand_in, length) = (Source::length(0), Wanted::Length(self.domain().clone()));
            let wanted = &mut |it: &Source| if *it == stand_in { length.clone() } else { Wanted::Kept(it.clone()) };
            return Encoded::unreadable(cause, self.is_option(), stand_in.clone()).map(wanted);
        }
        let mut parameters = self.parameters().clone();
        let (class, buffers, contents) = match (self.kind(), self.categorical_parts()) {
            (_, Some(parts)) => {
                parameters = parameters.with(Parameters::ARRAY, "categorical");
                parts
            }
            (Kind::Unknown, _) => (Class::Empty, vec![], vec![]),
            (Kind::Leaf(leaf), _) => {
                (Class::Numpy { dtype: leaf.dtype(), inner_shape: vec![] }, vec![data(leaf)], vec![])
            }
            (Kind::List(list), _) => list_parts(list, packing),
            (Kind::Option(option), _) => option_parts(option),
            (Kind::Record(record), _) => {
                (Class::Record { names: record.names().clone() }, vec![], record.fields().collect())
            }
            (Kind::Union(union), _) => union_parts(union),
        };
        Encoded {
            class,
            parameters,
            length: Wanted::Length(self.domain().clone()),
            buffers: buffers.into_iter().map(Wanted::Elements).collect(),
            contents: contents.iter().map(|content| Arc::new(content.export(packing))).collect(),
        }
    }

    fn categorical_parts(&self) -> Option<Parts> {
        let index = Storage::I64;
        match (self.kind(), self.categories()) {
            (_, Some(Categories { index: codes, values })) => {
                Some((Class::Indexed { index }, vec![codes.clone()], vec![values.clone()]))
            }
            (Kind::Option(option), _) if option.raw_content().categories().is_some() => {
                let Categories { index: codes, values } = option.aligned().categories()?.clone();
                Some((
                    Class::IndexedOption { index },
                    vec![option.present().select(&codes, &codes.like(-1))],
                    vec![values],
                ))
            }
            _ => None,
        }
    }

    /// Whether arbitrary items do no harm in its encoding, as they would in offsets or tags.
    fn is_flat(&self) -> bool {
        self.categories.is_none()
            && match self.kind() {
                Kind::Leaf(_) => true,
                Kind::Record(record) => record.raw_fields().iter().all(Layout::is_flat),
                _ => false,
            }
    }
}

fn data(leaf: &Leaf) -> Node {
    let Some(imaginary) = leaf.imaginary() else { return leaf.values().clone() };
    let pairs = imaginary.domain().regular(2);
    let part = Segments::new(imaginary.domain(), &pairs).local();
    part.equal(&part.like(0)).select(&leaf.values().spread(&pairs), &imaginary.spread(&pairs))
}

fn list_parts(list: &List, packing: Packing) -> Parts {
    if let Some(size) = list.size() {
        return (Class::Regular { size }, vec![], vec![list.packed().1]);
    }
    // Runs that follow one another are given offsets, which later operations read faster than starts and stops.
    let is_scattered = || !list.is_packed() && list.starts(None) != list.counts().sum_before();
    if packing == Packing::Shared && list.raw_content().is_stored() && is_scattered() {
        let starts = list.starts(None);
        let stops = starts.add(&list.counts().cast(Storage::I64));
        return (Class::List { index: Storage::I64 }, vec![starts, stops], vec![list.raw_content().clone()]);
    }
    let offsets = list.counts().exported_offsets();
    (Class::ListOffset { index: offsets.storage() }, vec![offsets], vec![list.packed().1])
}

fn option_parts(option: &Optional) -> Parts {
    let (present, content) = (option.present(), option.raw_content());
    if present.known().is_some_and(|present| present.as_bool()) {
        (Class::Unmasked, vec![], vec![content.clone()])
    } else if content.domain() == present.domain() && (content.is_flat() || content.is_stored()) {
        (Class::ByteMasked { valid_when: true }, vec![present.clone()], vec![content.clone()])
    } else {
        let rank = present.cast(Storage::I32).sum_before();
        (
            Class::IndexedOption { index: Storage::I64 },
            vec![present.select(&rank, &rank.like(-1))],
            vec![option.project()],
        )
    }
}

fn union_parts(union: &Union) -> Parts {
    let rank_in = |index: Node, tag| union.is(tag).select(&union.is(tag).cast(Storage::I32).sum_before(), &index);
    let index = (0..union.len()).fold(Node::constant(union.tags().domain(), 0i64), rank_in);
    (Class::Union { index: Storage::I64 }, vec![union.tags().cast(Storage::I8), index], union.projections().collect())
}
