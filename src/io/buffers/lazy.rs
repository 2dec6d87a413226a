//! An array's buffers, computed one at a time.

use std::collections::BTreeMap;
use std::fmt;

use super::BufferOptions;
use crate::array::Array;
use crate::device::Device;
use crate::error::{Call, Result, error};
use crate::layout::Packing;
use crate::plan::{self, Checks, Wanted};
use crate::types::Form;

/// Named buffers that are computed, or read from their file, when they are asked for. See [`Array::to_lazy_buffers`].
#[derive(Clone)]
pub struct LazyBuffers {
    device: Device,
    wanted: BTreeMap<String, Wanted>,
}

impl LazyBuffers {
    /// The names of the buffers, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.wanted.keys().map(String::as_str)
    }

    /// Computes one buffer, and brings it to the host.
    #[track_caller]
    pub fn get(&self, name: &str) -> Result<impl AsRef<[u8]> + Send + Sync + use<>> {
        let compute = || {
            let wanted = self.wanted.get(name).ok_or_else(|| error!(Format, "there is no buffer {name:?}"))?;
            let sources = plan::evaluate(&self.device, &Checks::default(), std::slice::from_ref(wanted), true)?;
            Ok(sources[0].to_host()?.bytes().clone())
        };
        Call::here("to_lazy_buffers").blame(compute())
    }
}

impl fmt::Debug for LazyBuffers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

impl Array {
    /// Like [`Array::to_buffers`], but computes only the length and the checks now. A field whose buffers are never
    /// asked for is never computed or read.
    ///
    /// ```
    /// let (_, length, buffers) = (gawky::Array::from(vec![1u8, 2]) * 2).to_lazy_buffers()?;
    /// assert_eq!((length, buffers.get("node0-data")?.as_ref()), (2, &[2, 4][..]));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_lazy_buffers(&self) -> Result<(Form, usize, LazyBuffers)> {
        let rows = Array::record_all("to_lazy_buffers", &[self], |_, operands| Ok(operands[0].layout.clone()));
        // This runs the checks, so that no buffer has to.
        let length = rows.len()?;
        let (export, options) = (rows.shaped()?.layout.export(Packing::Shared), BufferOptions::new());
        let mut wanted = BTreeMap::new();
        for (number, node) in export.nodes().into_iter().enumerate() {
            for ((role, _), buffer) in node.class.roles().into_iter().zip(&node.buffers) {
                wanted.insert(options.name(&format!("node{number}"), role, 0), buffer.clone());
            }
        }
        Ok((export.form(), length, LazyBuffers { device: rows.device()?, wanted }))
    }
}
