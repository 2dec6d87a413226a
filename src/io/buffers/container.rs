//! Buffers as other libraries keep them: under other names, in another byte order, in partitions, or not yet loaded.

use std::fmt::Display;
use std::sync::Arc;

use bytes::Bytes;

use super::Buffers;
use crate::array::Array;
use crate::error::{Call, Result, error};
use crate::layout::{Fetch, Import, Layout};
use crate::ops::concatenate;
use crate::plan::{HostBuffer, Prefetch};
use crate::types::{Form, Storage};

/// How buffers are named and stored.
///
/// ```
/// use gawky::{Array, BufferOptions};
///
/// let options = BufferOptions::new().key_format("part{partition}/{form_key}.{attribute}").big_endian(true);
/// let (form, length, buffers) = Array::from(vec![258i16]).to_buffers_with(&options)?;
/// assert_eq!(buffers.get("part0/node0.data"), Some(&[1, 2][..]));
/// assert_eq!(Array::from_buffers_with(&form, &[length], &buffers, &options)?.to_vec::<i16>()?, [258]);
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferOptions {
    key_format: String,
    big_endian: bool,
}

impl Default for BufferOptions {
    fn default() -> BufferOptions {
        BufferOptions { key_format: "{form_key}-{attribute}".into(), big_endian: false }
    }
}

impl BufferOptions {
    /// Little-endian buffers named `{form_key}-{attribute}`.
    pub fn new() -> BufferOptions {
        BufferOptions::default()
    }

    /// A buffer's name, in which `{form_key}` stands for its node's key, `{attribute}` for its role, such as `offsets`,
    /// and `{partition}` for its partition's number.
    pub fn key_format(self, key_format: &str) -> BufferOptions {
        BufferOptions { key_format: key_format.into(), ..self }
    }

    /// Whether the most significant byte of each number comes first.
    pub fn big_endian(self, big_endian: bool) -> BufferOptions {
        BufferOptions { big_endian, ..self }
    }

    pub(super) fn name(&self, key: &str, role: &str, partition: usize) -> String {
        let format = self.key_format.replace("{attribute}", role).replace("{partition}", &partition.to_string());
        format.replace("{form_key}", key)
    }

    /// From the stored byte order to the host's, or back.
    pub(super) fn ordered(&self, storage: Storage, bytes: Bytes) -> Bytes {
        if self.big_endian && storage.size() > 1 { byte_swapped(storage, &bytes).bytes().clone() } else { bytes }
    }
}

/// The whole elements in `bytes`, each with its bytes reversed.
fn byte_swapped(storage: Storage, bytes: &[u8]) -> HostBuffer {
    let swapped: HostBuffer = match storage.size() {
        2 => Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes)).into(),
        4 => Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes)).into(),
        8 => Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes)).into(),
        _ => bytes.to_vec().into(),
    };
    HostBuffer::new(storage, swapped.bytes().clone())
}

type Container = Arc<dyn Fn(&str) -> Result<Bytes> + Send + Sync>;

struct Partition {
    container: Container,
    options: BufferOptions,
    number: usize,
}

impl Prefetch for Partition {
    fn prefetch(&self, _: &[&str]) -> Result<()> {
        Ok(())
    }
}

impl Fetch for Partition {
    fn name(&self, node: &Form, role: &str) -> String {
        self.options.name(node.key.as_deref().unwrap_or("None"), role, self.number)
    }

    fn fetch(&self, name: &str, storage: Storage) -> Result<Bytes> {
        Ok(self.options.ordered(storage, (self.container)(name)?))
    }
}

impl Array {
    /// Like [`Array::from_buffers`], with options. There is one length for each partition, and partitions are joined.
    #[track_caller]
    pub fn from_buffers_with(
        form: &Form,
        lengths: &[usize],
        buffers: &Buffers,
        options: &BufferOptions,
    ) -> Result<Array> {
        let buffers = buffers.clone();
        let container = Arc::new(move |name: &str| buffers.shared(name));
        partitions(Call::here("from_buffers"), form, lengths, container, options, false)
    }

    /// Like [`Array::from_buffers_with`], but `fetch` is asked for a buffer only when a result needs it. The buffer is
    /// checked then, and kept.
    ///
    /// ```
    /// use gawky::{Array, BufferOptions};
    ///
    /// let (form, length, _) = Array::from_json(r#"[{"x": 0, "y": 0}]"#)?.to_buffers()?;
    /// let fetch = |name: &str| if name == "node1-data" { Ok(7i64.to_le_bytes()) } else { Err("not this one") };
    /// let array = Array::from_lazy_buffers(&form, &[length], fetch, &BufferOptions::new())?;
    /// assert_eq!(array.field("x").to_vec::<i64>()?, [7]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn from_lazy_buffers<B: AsRef<[u8]> + Send + 'static, E: Display>(
        form: &Form,
        lengths: &[usize],
        fetch: impl Fn(&str) -> Result<B, E> + Send + Sync + 'static,
        options: &BufferOptions,
    ) -> Result<Array> {
        let container = Arc::new(move |name: &str| {
            fetch(name).map(Bytes::from_owner).map_err(|cause| error!(Io, "cannot fetch the buffer {name:?}: {cause}"))
        });
        partitions(Call::here("from_lazy_buffers"), form, lengths, container, options, true)
    }
}

fn partitions(
    call: Call,
    form: &Form,
    lengths: &[usize],
    container: Container,
    options: &BufferOptions,
    lazily: bool,
) -> Result<Array> {
    let partition = |(number, &length): (usize, &usize)| {
        let buffers = Arc::new(Partition { container: container.clone(), options: options.clone(), number });
        let encoded = if lazily { Import::lazily } else { Import::now }(&Import { call, buffers }, form, length)?;
        Ok(Array::of(Layout::decode(&Arc::new(encoded))))
    };
    if lengths.is_empty() || lengths.len() > 1 && !options.key_format.contains("{partition}") {
        let needs = "needs one length, or one for each partition and \"{partition}\" in the key format";
        return call.blame(Err(error!(Value, "{needs}")));
    }
    let mut parts = call.blame(lengths.iter().enumerate().map(partition).collect::<Result<Vec<_>>>())?;
    let joined = if parts.len() == 1 { parts.remove(0) } else { concatenate(parts, 0) };
    joined.check().map(|()| joined)
}
