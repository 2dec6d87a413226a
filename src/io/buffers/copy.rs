//! Cutting an array loose from the memory that it was made from.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::array::{Array, Shaped};
use crate::device::pooled;
use crate::error::Result;
use crate::layout::{Layout, Packing};
use crate::plan::Source;

impl Array {
    /// Evaluates it, and copies its buffers into new memory on the host. Whoever owns the buffers that it was made from
    /// may then change them, once the original has been dropped.
    ///
    /// ```
    /// let original = gawky::Array::from(vec![1, 2, 3]);
    /// assert_ne!(original.deep_copy()?.to_dlpack()?.data(), original.to_dlpack()?.data());
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn deep_copy(&self) -> Result<Array> {
        let Shaped { layout, scalar } = self.eval()?.shaped()?;
        let stored = layout.export(Packing::Shared);
        // Lists that shared their offsets still do, and so still line up without a check.
        let mut copies = FxHashMap::<&Source, Source>::default();
        let mut sources = Vec::new();
        for source in stored.all().into_iter().map(|wanted| wanted.source().expect("it has been evaluated")) {
            if !copies.contains_key(source) {
                let buffer = source.to_host()?;
                let mut copy = pooled(buffer.bytes().len())?;
                copy.copy_from_slice(buffer.bytes());
                copies.insert(source, copy.into_buffer(buffer.dtype()).into());
            }
            sources.push(copies[source].clone());
        }
        let layout = Layout::decode(&Arc::new(stored.filled(&mut sources.into_iter())));
        Ok(Array::on(self.device()?, Shaped { layout, scalar }))
    }
}
