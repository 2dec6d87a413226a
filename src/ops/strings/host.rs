//! Strings on the host, for work that needs Unicode tables or a sequential search.

use super::text::{Text, too_long};
use crate::error::Result;
use crate::layout::{Context, Layout};
use crate::plan::{Domain, HostBuffer, Node};
use crate::types::DType;

pub(super) struct HostText {
    domain: Domain,
    offsets: HostBuffer,
    bytes: HostBuffer,
    pub utf8: bool,
}

impl Text {
    pub fn on_host(&self, cx: &Context) -> Result<HostText> {
        let mut read = cx.read_for_fallback(&[self.sizes().offsets(), self.bytes().1])?;
        Ok(HostText { domain: self.domain().clone(), bytes: read.remove(1), offsets: read.remove(0), utf8: self.utf8 })
    }
}

impl HostText {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let offset = |at| self.offsets.get(at).as_int() as usize;
        (1..self.offsets.len()).map(move |stop| &self.bytes.bytes()[offset(stop - 1)..offset(stop)])
    }

    /// The characters of one of the strings. Each byte of a byte string is the character of that number.
    pub fn characters(&self, bytes: &[u8], into: &mut Vec<char>) {
        into.clear();
        if self.utf8 {
            into.extend(String::from_utf8_lossy(bytes).chars())
        } else {
            into.extend(bytes.iter().map(|&byte| char::from(byte)))
        }
    }

    /// Puts results, one for each string, in the strings' places.
    pub fn placed(&self, results: Layout) -> Layout {
        results.take_at(&self.domain.position())
    }

    pub fn numbers<T>(&self, measure: impl FnMut(&[u8]) -> T) -> Layout
    where
        HostBuffer: From<Vec<T>>,
    {
        let numbers = HostBuffer::from(self.iter().map(measure).collect::<Vec<T>>());
        self.placed(Layout::from_host(DType::of(numbers.dtype()), numbers))
    }

    pub fn rewritten(&self, mut rewrite: impl FnMut(&[u8], &mut Vec<u8>)) -> Result<Layout> {
        let mut strings = StringsBuilder::default();
        self.iter().for_each(|old| strings.write(|new| rewrite(old, new)));
        Ok(self.placed(strings.finish(self.utf8)?))
    }
}

#[derive(Default)]
pub(super) struct StringsBuilder {
    stops: Vec<i64>,
    bytes: Vec<u8>,
}

impl StringsBuilder {
    pub fn len(&self) -> usize {
        self.stops.len()
    }

    /// Adds the string that `write` appends.
    pub fn write(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.stops.push(self.bytes.len() as i64);
    }

    pub fn finish(self, utf8: bool) -> Result<Layout> {
        lists(self.stops, Layout::from_host(DType::UInt8, self.bytes.into()))?.into_text(utf8)
    }
}

/// Lists that end at `stops` in a content on the host.
pub(super) fn lists(stops: Vec<i64>, content: Layout) -> Result<Layout> {
    let starts: Vec<i64> = std::iter::once(0).chain(stops.iter().copied()).take(stops.len()).collect();
    let counts = starts.iter().zip(stops).map(|(start, stop)| i32::try_from(stop - start).map_err(|_| too_long()));
    let counts = Node::from_host(counts.collect::<Result<Vec<_>>>()?);
    Ok(Layout::spanned_list(&Node::from_host(starts), &counts, None, content))
}
