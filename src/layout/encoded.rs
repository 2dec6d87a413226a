//! A Form with its buffers in place: the shape in which layouts are imported, stored and exported.

use std::sync::Arc;

use crate::types::{Class, Form, Parameters};

/// Buffers are exactly as long as the node needs, offsets start at 0, and every index is in range.
#[derive(Clone)]
pub(crate) struct Encoded<B> {
    pub class: Class,
    pub parameters: Parameters,
    /// The number of items, as one int64.
    pub length: B,
    /// In the order of [`Class::roles`].
    pub buffers: Vec<B>,
    pub contents: Vec<Arc<Encoded<B>>>,
}

impl<B> Encoded<B> {
    /// The same tree with other buffers and lengths, visited in the order of [`Encoded::all`].
    pub fn map<C>(&self, change: &mut impl FnMut(&B) -> C) -> Encoded<C> {
        Encoded {
            class: self.class.clone(),
            parameters: self.parameters.clone(),
            length: change(&self.length),
            buffers: self.buffers.iter().map(&mut *change).collect(),
            contents: self.contents.iter().map(|content| Arc::new(content.map(change))).collect(),
        }
    }

    /// The same tree with the next of `items` for each of [`Encoded::all`].
    pub fn filled<C>(&self, items: &mut impl Iterator<Item = C>) -> Encoded<C> {
        self.map(&mut |_| items.next().expect("there is an item for every buffer"))
    }

    /// Every length and buffer, parents first.
    pub fn all(&self) -> Vec<&B> {
        self.nodes().into_iter().flat_map(|node| std::iter::once(&node.length).chain(&node.buffers)).collect()
    }

    /// Every node, parents first.
    pub fn nodes(&self) -> Vec<&Encoded<B>> {
        let (mut nodes, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(node.contents.iter().rev().map(|content| &**content));
        }
        nodes
    }

    /// Its Form, with keys `node0`, `node1` and so on in the order of [`Encoded::nodes`].
    pub fn form(&self) -> Form {
        self.numbered_form(&mut (0..))
    }

    fn numbered_form(&self, numbers: &mut std::ops::RangeFrom<usize>) -> Form {
        Form {
            class: self.class.clone(),
            parameters: self.parameters.clone(),
            key: numbers.next().map(|number| format!("node{number}")),
            contents: self.contents.iter().map(|content| content.numbered_form(numbers)).collect(),
        }
    }
}
