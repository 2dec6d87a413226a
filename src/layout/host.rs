//! Evaluated arrays on the host, read one item at a time: for printing, and for writing row-wise formats.

use std::ops::Range;

use super::Encoded;
use crate::plan::{HostBuffer, Scalar};
use crate::types::{Class, FieldNames, Parameters};

pub(crate) type Host = Encoded<HostBuffer>;

pub(crate) enum Item<'a> {
    Missing,
    /// A boolean, a real number, or the ticks of a time.
    Number(Scalar),
    Complex(Scalar, Scalar),
    /// Meant to be UTF-8, but not checked.
    String(&'a [u8]),
    Bytes(&'a [u8]),
    List(Items<'a>),
    Record(&'a FieldNames, Fields<'a>),
}

/// The items of one list.
#[derive(Clone)]
pub(crate) struct Items<'a> {
    node: &'a Host,
    /// How many of a `NumpyArray`'s inner dimensions have been entered.
    entered: usize,
    range: Range<usize>,
}

/// The fields of one record.
#[derive(Clone)]
pub(crate) struct Fields<'a> {
    nodes: std::slice::Iter<'a, std::sync::Arc<Host>>,
    at: usize,
}

impl Host {
    pub fn len(&self) -> usize {
        self.length.get(0).as_int() as usize
    }

    pub fn items(&self) -> Items<'_> {
        Items { node: self, entered: 0, range: 0..self.len() }
    }

    pub fn item(&self, at: usize) -> Item<'_> {
        let integer = |role: usize, at: usize| self.buffers[role].get(at).as_int();
        let content = |present: bool, at: usize| if present { self.contents[0].item(at) } else { Item::Missing };
        match self.class {
            Class::Empty => Item::Missing,
            Class::Numpy { .. } => self.number(0, at),
            Class::Regular { size } => self.list(at * size..(at + 1) * size),
            Class::ListOffset { .. } => self.list(integer(0, at) as usize..integer(0, at + 1) as usize),
            Class::List { .. } if integer(0, at) == integer(1, at) => self.list(0..0),
            Class::List { .. } => self.list(integer(0, at) as usize..integer(1, at) as usize),
            Class::Indexed { .. } | Class::IndexedOption { .. } => {
                content(integer(0, at) >= 0, integer(0, at) as usize)
            }
            Class::ByteMasked { valid_when } => content((integer(0, at) != 0) == valid_when, at),
            Class::BitMasked { valid_when, lsb_order } => {
                let bit = if lsb_order { at % 8 } else { 7 - at % 8 };
                content((integer(0, at / 8) >> bit & 1 == 1) == valid_when, at)
            }
            Class::Unmasked => content(true, at),
            Class::Record { ref names } => Item::Record(names, Fields { nodes: self.contents.iter(), at }),
            Class::Union { .. } => self.contents[integer(0, at) as usize].item(integer(1, at) as usize),
        }
    }

    fn list(&self, range: Range<usize>) -> Item<'_> {
        let node = &*self.contents[0];
        match self.parameters.text(Parameters::ARRAY) {
            Some("string") => Item::String(&node.buffers[0].bytes()[range]),
            Some("bytestring") => Item::Bytes(&node.buffers[0].bytes()[range]),
            _ => Item::List(Items { node, entered: 0, range }),
        }
    }

    fn number(&self, entered: usize, at: usize) -> Item<'_> {
        let Class::Numpy { dtype, inner_shape } = &self.class else { return self.item(at) };
        let data = &self.buffers[0];
        match inner_shape.get(entered) {
            Some(size) => Item::List(Items { node: self, entered: entered + 1, range: at * size..(at + 1) * size }),
            None if dtype.is_complex() => Item::Complex(data.get(2 * at), data.get(2 * at + 1)),
            None => Item::Number(data.get(at)),
        }
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Item<'a>;

    fn next(&mut self) -> Option<Item<'a>> {
        self.range.next().map(|at| self.node.number(self.entered, at))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.range.size_hint()
    }
}

impl ExactSizeIterator for Items<'_> {}

impl<'a> Iterator for Fields<'a> {
    type Item = Item<'a>;

    fn next(&mut self) -> Option<Item<'a>> {
        self.nodes.next().map(|field| field.item(self.at))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.nodes.size_hint()
    }
}

impl ExactSizeIterator for Fields<'_> {}
