//! From the twelve encodings to the six kinds that operations see.

use std::sync::Arc;

use super::{Encoded, Layout};
use crate::plan::{Binary, Domain, Node, Segments, Source};
use crate::types::{Class, DType, Parameters, Storage};

impl Layout {
    /// The layout of a whole array.
    pub fn decode(encoded: &Arc<Encoded<Source>>) -> Layout {
        decode_on(&Domain::sized(&length(encoded)), encoded)
    }
}

fn length(encoded: &Encoded<Source>) -> Node {
    match encoded.length.known_length() {
        Some(length) => Node::scalar(&Domain::unit(), length as i64),
        None => Node::source(&Domain::unit(), &encoded.length),
    }
}

fn decode_on(domain: &Domain, encoded: &Arc<Encoded<Source>>) -> Layout {
    let Encoded { class, parameters, buffers, contents, .. } = &**encoded;
    let buffer = |role: usize| Node::source(domain, &buffers[role]);
    let index = |role: usize| buffer(role).cast(Storage::I64);
    let nested = |inner: Domain, size| {
        Layout::packed_list(&Segments::new(domain, &inner), size, decode_on(&inner, &contents[0]))
    };
    let masked = |present: &Node| Layout::option(present, decode_on(domain, &contents[0]));
    let indexed = || match Layout::decode(&contents[0]) {
        values if parameters.is_categorical() => Layout::categorical(&index(0), values),
        values => values.take_at(&index(0)),
    };

    let layout = match *class {
        Class::Empty => Layout::unknown(domain),
        Class::Numpy { dtype, ref inner_shape } => numbers(domain, dtype, inner_shape, &buffers[0]),
        Class::Regular { size } => nested(domain.regular(size), Some(size)),
        Class::ListOffset { .. } => nested(domain.stored(&buffers[0], &length(&contents[0])), None),
        Class::List { .. } => {
            let counts = index(1).sub(&index(0)).cast(Storage::I32);
            Layout::spanned_list(&index(0), &counts, None, Layout::decode(&contents[0]))
        }
        Class::Indexed { .. } => indexed(),
        Class::IndexedOption { .. } => Layout::option(&index(0).ge(&index(0).like(0)), indexed()),
        Class::ByteMasked { valid_when } => masked(&when(valid_when, buffer(0).cast(Storage::Bool))),
        Class::BitMasked { valid_when, lsb_order } => masked(&when(valid_when, bits(domain, &buffers[0], lsb_order))),
        Class::Unmasked => masked(&Node::constant(domain, true)),
        Class::Record { ref names } => {
            Layout::record(domain, names.clone(), contents.iter().map(|field| decode_on(domain, field)).collect())
        }
        Class::Union { .. } => {
            let members = contents.iter().map(|member| Layout::decode(member).take_at(&index(1))).collect();
            Layout::unmerged_union(&buffer(0).cast(Storage::I32), members)
        }
    };
    // Strings stay strings under an index that names another role.
    let keeps_role = parameters.is_categorical() || layout.parameters().get(Parameters::ARRAY).is_some();
    let own = if keeps_role { parameters.without(Parameters::ARRAY) } else { parameters.clone() };
    let all = layout.parameters().overlaid(&own);
    Layout { encoded: Some(encoded.clone()), ..layout.with_parameters(&all) }
}

fn numbers(domain: &Domain, dtype: DType, shape: &[usize], data: &Source) -> Layout {
    if let [size, rest @ ..] = shape {
        let inner = domain.regular(*size);
        return Layout::packed_list(&Segments::new(domain, &inner), Some(*size), numbers(&inner, dtype, rest, data));
    }
    if !dtype.is_complex() {
        return Layout::typed_leaf(dtype, Node::source(domain, data), None);
    }
    let [real, imaginary] =
        [0, 1].map(|part| Node::source(&domain.regular(2), data).pick(domain, &Node::constant(domain, part)));
    Layout::typed_leaf(dtype, real, Some(imaginary))
}

fn when(valid_when: bool, mask: Node) -> Node {
    if valid_when { mask } else { mask.not() }
}

fn bits(domain: &Domain, packed: &Source, lsb_order: bool) -> Node {
    let (position, length) = (domain.position(), domain.length());
    let bytes = Domain::sized(&length.add(&length.like(7)).floor_div(&length.like(8)));
    let byte = Node::source(&bytes, packed).take(&position.binary(Binary::Shr, &position.like(3))).cast(Storage::U32);
    let place = position.cast(Storage::U32).and(&byte.like(7));
    let shift = if lsb_order { place } else { byte.like(7).sub(&place) };
    byte.binary(Binary::Shr, &shift).and(&byte.like(1)).cast(Storage::Bool)
}
