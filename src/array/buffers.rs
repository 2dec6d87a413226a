//! A Form and named buffers: the door through which arrays pass between libraries.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use super::Array;
use crate::error::{Call, Result, error};
use crate::layout::{Fetch, Host, Import, Layout, Packing};
use crate::plan::Prefetch;
use crate::types::{Form, Storage};

/// Named buffers of little-endian bytes. Clones share the bytes.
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

    /// Named as in [`Host::form`].
    pub(crate) fn of(host: &Host) -> Buffers {
        let mut buffers = BTreeMap::new();
        for (number, node) in host.nodes().into_iter().enumerate() {
            for ((role, _), buffer) in node.class.roles().into_iter().zip(&node.buffers) {
                buffers.insert(format!("node{number}-{role}"), buffer.bytes().clone());
            }
        }
        Buffers(buffers)
    }
}

impl Prefetch for Buffers {
    fn prefetch(&self, _: &[&str]) -> Result<()> {
        Ok(())
    }
}

impl Fetch for Buffers {
    fn fetch(&self, name: &str, _: Storage) -> Result<Bytes> {
        self.0.get(name).cloned().ok_or_else(|| error!(Format, "there is no buffer {name:?}"))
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
        let import = Import { call: Call::here("from_buffers"), buffers: Arc::new(buffers.clone()) };
        let encoded = import.now(form, length).map_err(|error| error.during(import.call))?;
        Ok(Array::of(Layout::decode(&Arc::new(encoded))))
    }

    /// Evaluates it, and gives its Form, length and buffers, like `ak.to_buffers`. A scalar is an array of one item.
    ///
    /// What no operation has touched keeps its encoding and shares its buffers.
    #[track_caller]
    pub fn to_buffers(&self) -> Result<(Form, usize, Buffers)> {
        let call = Call::here("to_buffers");
        let host = self.to_host(Packing::Shared).map_err(|error| error.during(call))?;
        Ok((host.form(), host.len(), Buffers::of(&host)))
    }

    /// Checks nodes that a reader or builder has put together.
    pub(crate) fn from_host(call: Call, host: &Host) -> Result<Array> {
        let encoded = Import { call, buffers: Arc::new(Buffers::of(host)) }.now(&host.form(), host.len())?;
        Ok(Array::of(Layout::decode(&Arc::new(encoded))))
    }
}
