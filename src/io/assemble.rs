//! Putting arrays together from buffers on the host.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::layout::Host;
use crate::plan::HostBuffer;
use crate::types::{Class, DType, FieldNames, Parameters, Storage};

/// Nodes made here are unchecked: they become an array through [`Array::from_host`](crate::Array::from_host).
impl Host {
    pub(super) fn node(class: Class, length: usize, buffers: Vec<HostBuffer>, contents: Vec<Host>) -> Host {
        Host {
            class,
            parameters: Parameters::default(),
            length: vec![length as i64].into(),
            buffers,
            contents: contents.into_iter().map(Arc::new).collect(),
        }
    }

    pub(super) fn empty() -> Host {
        Host::node(Class::Empty, 0, vec![], vec![])
    }

    /// Complex numbers come as interleaved parts.
    pub(super) fn numbers(dtype: DType, data: impl Into<HostBuffer>) -> Host {
        let data = data.into();
        let length = data.len() / if dtype.is_complex() { 2 } else { 1 };
        Host::node(Class::Numpy { dtype, inner_shape: vec![] }, length, vec![data], vec![])
    }

    pub(super) fn lists(offsets: impl Into<HostBuffer>, content: Host) -> Host {
        let offsets = offsets.into();
        let class = Class::ListOffset { index: offsets.dtype() };
        Host::node(class, offsets.len().saturating_sub(1), vec![offsets], vec![content])
    }

    pub(super) fn regular(size: usize, length: usize, content: Host) -> Host {
        Host::node(Class::Regular { size }, length, vec![], vec![content])
    }

    pub(super) fn records(names: FieldNames, length: usize, fields: Vec<Host>) -> Host {
        Host::node(Class::Record { names }, length, vec![], fields)
    }

    /// Items of `content`, missing where the index is negative.
    pub(super) fn optional(index: Vec<i64>, content: Host) -> Host {
        Host::node(Class::IndexedOption { index: Storage::I64 }, index.len(), vec![index.into()], vec![content])
    }

    #[cfg(feature = "arrow")]
    pub(super) fn indexed(index: Vec<i64>, content: Host) -> Host {
        Host::node(Class::Indexed { index: Storage::I64 }, index.len(), vec![index.into()], vec![content])
    }

    pub(super) fn unmasked(content: Host) -> Host {
        Host::node(Class::Unmasked, content.len(), vec![], vec![content])
    }

    /// Strings, or byte strings, that `lists` cuts from the bytes.
    pub(super) fn text(utf8: bool, bytes: impl Into<HostBuffer>, lists: impl FnOnce(Host) -> Host) -> Host {
        let [list, item] = if utf8 { ["string", "char"] } else { ["bytestring", "byte"] };
        lists(Host::numbers(DType::UInt8, bytes).marked(Parameters::ARRAY, item)).marked(Parameters::ARRAY, list)
    }

    /// If it is `optional`, a negative code is a missing item.
    pub(super) fn categorical(codes: Vec<i64>, optional: bool, categories: Host) -> Host {
        let index = Storage::I64;
        let class = if optional { Class::IndexedOption { index } } else { Class::Indexed { index } };
        Host::node(class, codes.len(), vec![codes.into()], vec![categories]).marked(Parameters::ARRAY, "categorical")
    }

    pub(super) fn marked(self, key: &str, value: &str) -> Host {
        Host { parameters: self.parameters.with(key, value), ..self }
    }
}

/// A growing column of strings or byte strings.
#[derive(Clone)]
pub(super) struct Strings {
    offsets: Vec<i64>,
    bytes: Vec<u8>,
}

impl Default for Strings {
    fn default() -> Strings {
        Strings { offsets: vec![0], bytes: Vec::new() }
    }
}

impl Strings {
    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.offsets.push(self.bytes.len() as i64);
    }

    /// Fails if memory is short, since a file can repeat a long string in a few bits.
    #[cfg(feature = "parquet")]
    pub fn extend(&mut self, texts: &[impl AsRef<[u8]>]) -> crate::Result<()> {
        crate::device::reserve(&mut self.bytes, texts.iter().map(|text| text.as_ref().len()).sum())?;
        crate::device::reserve(&mut self.offsets, texts.len())?;
        texts.iter().for_each(|text| self.push(text.as_ref()));
        Ok(())
    }

    /// Puts an empty string wherever `valued` is false.
    #[cfg(feature = "parquet")]
    pub fn spread(&mut self, valued: &[bool]) -> crate::Result<()> {
        crate::device::require_memory(valued.len() * size_of::<i64>())?;
        let (last, mut taken) = (self.offsets.len() - 1, 0);
        let ends = valued.iter().map(|&is_valued| {
            taken += usize::from(is_valued);
            self.offsets[taken.min(last)]
        });
        self.offsets = [0].into_iter().chain(ends).collect();
        Ok(())
    }

    pub fn finish(self, utf8: bool) -> Host {
        Host::text(utf8, self.bytes, |bytes| Host::lists(self.offsets, bytes))
    }
}

/// Distinct strings, numbered in the order in which they first came.
#[derive(Default)]
pub(super) struct Categories {
    strings: Strings,
    codes: FxHashMap<Box<[u8]>, i64>,
}

impl Categories {
    pub fn known_code(&self, text: &[u8]) -> Option<i64> {
        self.codes.get(text).copied()
    }

    pub fn code(&mut self, text: &[u8]) -> i64 {
        self.known_code(text).unwrap_or_else(|| {
            let code = self.codes.len() as i64;
            self.codes.insert(text.into(), code);
            self.strings.push(text);
            code
        })
    }

    pub fn finish(self, utf8: bool) -> Host {
        self.strings.finish(utf8)
    }
}
