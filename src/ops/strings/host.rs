//! Strings on the host, for work that needs Unicode tables or a sequential search.

use std::borrow::Cow;
use std::ops::Range;

use super::text::{Text, too_long};
use crate::error::Result;
use crate::layout::{Context, Layout, MAX_LIST_LENGTH};
use crate::plan::{Domain, HostBuffer, Node, Segments};
use crate::types::{DType, Storage};

pub(super) struct HostText {
    domain: Domain,
    /// int64.
    offsets: HostBuffer,
    bytes: HostBuffer,
    pub utf8: bool,
}

impl Text {
    pub fn on_host(&self, cx: &Context) -> Result<HostText> {
        let mut read = cx.read_for_fallback(&[self.sizes().offsets(), self.bytes().1])?;
        let (bytes, mut offsets) = (read.remove(1), read.remove(0));
        if offsets.dtype() != Storage::I64 {
            offsets = offsets.as_slice::<u32>().iter().map(|&offset| i64::from(offset)).collect::<Vec<_>>().into();
        }
        Ok(HostText { domain: self.domain().clone(), offsets, bytes, utf8: self.utf8 })
    }
}

impl HostText {
    /// All the strings, end to end.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.bytes()
    }

    /// Where each string is in [`HostText::bytes`].
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.offsets.as_slice::<i64>().windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let bytes = self.bytes();
        self.ranges().map(move |string| &bytes[string])
    }

    /// The strings as UTF-8, with U+FFFD for what is broken.
    pub fn decoded(&self) -> impl Iterator<Item = Cow<'_, str>> {
        // One check of them all costs far less than one for each.
        let whole = str::from_utf8(self.bytes()).unwrap_or_default();
        self.ranges().map(move |string| match whole.get(string.clone()) {
            Some(text) => Cow::Borrowed(text),
            None => String::from_utf8_lossy(&self.bytes()[string]),
        })
    }

    /// Strings of the same sizes.
    pub fn with_bytes(self, bytes: Vec<u8>) -> HostText {
        HostText { bytes: bytes.into(), ..self }
    }

    /// The strings that `rewrite` appends, one for each of `olds`.
    pub fn rewritten<T>(
        &self,
        olds: impl Iterator<Item = T>,
        mut rewrite: impl FnMut(T, &mut Vec<u8>) -> Result<()>,
    ) -> Result<Layout> {
        let (mut offsets, mut bytes) = (Vec::with_capacity(self.offsets.len()), Vec::with_capacity(self.bytes.len()));
        offsets.push(0);
        for old in olds {
            rewrite(old, &mut bytes)?;
            offsets.push(bytes.len() as i64);
        }
        HostText { domain: self.domain.clone(), offsets: offsets.into(), bytes: bytes.into(), ..*self }.layout()
    }

    pub fn layout(&self) -> Result<Layout> {
        let lists = stored_lists(self.offsets.clone())?;
        let bytes = Node::source(lists.inner(), &self.bytes.clone().into());
        Ok(self.placed(Text::packed(&lists, bytes, self.utf8)?.layout()?))
    }

    /// Puts results, one for each string, in the strings' places.
    pub fn placed(&self, results: Layout) -> Layout {
        results.take_at(&self.domain.position())
    }

    pub fn numbers<T>(&self, numbers: impl Iterator<Item = T>) -> Layout
    where
        HostBuffer: From<Vec<T>>,
    {
        let numbers = HostBuffer::from(numbers.collect::<Vec<T>>());
        self.placed(Layout::from_host(DType::of(numbers.dtype()), numbers))
    }

    /// For each string, a list of runs of the strings' bytes. `offsets` says which of the runs are in which list.
    pub fn parts(&self, offsets: Vec<i64>, starts: Vec<i64>, sizes: Vec<i32>) -> Result<Layout> {
        let lists = stored_lists(offsets.into())?;
        let [starts, sizes] =
            [starts.into(), sizes.into()].map(|ends: HostBuffer| Node::source(lists.inner(), &ends.into()));
        let parts = Layout::spanned_list(&starts, &sizes, None, Layout::from_host(DType::UInt8, self.bytes.clone()));
        Ok(self.placed(Layout::packed_list(&lists, None, parts.into_text(self.utf8)?)))
    }
}

/// A flat array of lists, from int64 offsets.
fn stored_lists(offsets: HostBuffer) -> Result<Segments> {
    let ends = offsets.as_slice::<i64>();
    let (rows, length) = (Domain::rows(ends.len() - 1), ends[ends.len() - 1]);
    if length > MAX_LIST_LENGTH && ends.windows(2).any(|ends| ends[1] - ends[0] > MAX_LIST_LENGTH) {
        return Err(too_long());
    }
    Ok(Segments::new(&rows, &rows.stored(&offsets.into(), &Node::scalar(&Domain::unit(), length))))
}
