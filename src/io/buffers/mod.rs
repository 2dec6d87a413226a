//! A Form and named buffers: the door through which arrays pass between libraries.

mod container;
mod copy;
mod lazy;

use std::collections::BTreeMap;

use bytes::Bytes;

pub use container::BufferOptions;
pub use lazy::LazyBuffers;

use crate::array::Array;
use crate::error::{Call, Result, error, fail};
use crate::layout::{Host, Packing};
use crate::types::Form;

/// Named buffers of bytes. Clones share the bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffers(BTreeMap<String, Bytes>);

impl Buffers {
    /// No buffers.
    pub fn new() -> Buffers {
        Buffers::default()
    }

    /// Adds a buffer, without copying it.
    pub fn insert(&mut self, name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + 'static) {
        self.0.insert(name.into(), Bytes::from_owner(bytes));
    }

    /// The bytes of one buffer.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(|bytes| &bytes[..])
    }

    /// Every name and buffer, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (name.as_str(), &bytes[..]))
    }

    fn shared(&self, name: &str) -> Result<Bytes> {
        self.0.get(name).cloned().ok_or_else(|| error!(Format, "there is no buffer {name:?}"))
    }

    /// With the keys of [`Host::form`].
    fn of(host: &Host, options: &BufferOptions) -> Result<Buffers> {
        let mut buffers = BTreeMap::new();
        for (number, node) in host.nodes().into_iter().enumerate() {
            for ((role, storage), buffer) in node.class.roles().into_iter().zip(&node.buffers) {
                let name = options.name(&format!("node{number}"), role, 0);
                if buffers.insert(name.clone(), options.ordered(storage, buffer.bytes().clone())).is_some() {
                    fail!(Value, "the key format gives two buffers the name {name:?}");
                }
            }
        }
        Ok(Buffers(buffers))
    }
}

impl Array {
    /// Makes an array of `length` items from a Form and its buffers, like `ak.from_buffers`. Buffers are named
    /// `<form_key>-<role>`, and are shared if they are aligned.
    ///
    /// ```
    /// use gawky::{Array, Buffers, Form};
    ///
    /// let form = Form::from_json(r#"{"class": "NumpyArray", "primitive": "uint8", "form_key": "x"}"#)?;
    /// let mut buffers = Buffers::new();
    /// buffers.insert("x-data", [7, 8, 9]);
    /// assert_eq!(Array::from_buffers(&form, 2, &buffers)?.to_vec::<u8>()?, [7, 8]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Offsets, indexes, tags and lengths are checked here, and invalid ones are refused.
    #[track_caller]
    pub fn from_buffers(form: &Form, length: usize, buffers: &Buffers) -> Result<Array> {
        Array::from_buffers_with(form, &[length], buffers, &BufferOptions::new())
    }

    /// Evaluates it, and gives its Form, length and buffers, like `ak.to_buffers`. A scalar is an array of one item.
    ///
    /// What no operation has touched keeps its encoding and shares its buffers.
    #[track_caller]
    pub fn to_buffers(&self) -> Result<(Form, usize, Buffers)> {
        self.to_buffers_with(&BufferOptions::new())
    }

    /// Like [`Array::to_buffers`], with options.
    #[track_caller]
    pub fn to_buffers_with(&self, options: &BufferOptions) -> Result<(Form, usize, Buffers)> {
        let host = self.to_host(Packing::Shared);
        Call::here("to_buffers")
            .blame(host.and_then(|host| Ok((host.form(), host.len(), Buffers::of(&host, options)?))))
    }

    /// Checks nodes that a reader or builder has put together.
    pub(super) fn from_host(call: Call, host: &Host) -> Result<Array> {
        let options = BufferOptions::new();
        let array = Array::from_buffers_with(&host.form(), &[host.len()], &Buffers::of(host, &options)?, &options);
        array.map_err(|error| error.blamed_on(call))
    }
}
