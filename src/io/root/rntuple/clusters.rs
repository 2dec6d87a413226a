//! Page lists: which entries each cluster has, and where the pages of its columns are.

use std::ops::Range;

use super::envelope::{CHECKSUM_SIZE, Frame};
use crate::error::{Result, fail};
use crate::io::root::cursor::damaged;

const IS_SHARDED: u64 = 1;

pub(super) struct Cluster {
    pub entries: Range<usize>,
    /// The places in `pages` of each physical column, unless another representation stands for it. Columns that
    /// were added after the cluster was written are left off.
    columns: Vec<Option<Range<usize>>>,
    pages: Vec<Page>,
}

#[derive(Clone, Hash)]
pub(super) struct Page {
    /// Its checksum included.
    pub stored: Range<u64>,
    pub elements: usize,
    pub has_checksum: bool,
}

impl Cluster {
    /// The clusters of one page list.
    pub fn read_group(frame: &mut Frame) -> Result<Vec<Cluster>> {
        let summaries =
            frame.records(|mut summary| Ok((summary.number(8)?, summary.number(7)?, summary.number(1)?)))?;
        let (count, mut locations) = frame.list()?;
        if count != summaries.len() {
            return Err(damaged());
        }
        let cluster = |(first, count, flags): (u64, u64, u64)| {
            if flags & IS_SHARDED != 0 {
                fail!(Format, "the RNTuple has sharded clusters, which belong to a later version of the format");
            }
            let stop = first.checked_add(count).and_then(|stop| isize::try_from(stop).ok()).ok_or_else(damaged)?;
            Cluster::read(first as usize..stop as usize, &mut locations)
        };
        summaries.into_iter().map(cluster).collect()
    }

    fn read(entries: Range<usize>, locations: &mut Frame) -> Result<Cluster> {
        let (mut columns, mut pages) = (Vec::new(), Vec::new());
        let (count, mut lists) = locations.list()?;
        for _ in 0..count {
            let ((count, mut list), first) = (lists.list()?, pages.len());
            for _ in 0..count {
                let (elements, mut stored) = (list.number(4)? as i32, list.locator()?);
                stored.end += if elements < 0 { CHECKSUM_SIZE as u64 } else { 0 };
                pages.push(Page { stored, elements: elements.unsigned_abs() as usize, has_checksum: elements < 0 });
            }
            let is_suppressed = (list.number(8)? as i64) < 0;
            columns.push((!is_suppressed).then_some(first..pages.len()));
        }
        Ok(Cluster { entries, columns, pages })
    }

    /// The representation that this cluster uses, with its pages.
    pub fn pages_of(&self, representations: &[usize]) -> Option<(usize, &[Page])> {
        representations.iter().find_map(|&id| Some((id, &self.pages[self.columns.get(id)?.clone()?])))
    }
}
