//! The columns that give fields their structure: the offsets of lists, and the switches of variants.
//!
//! Both count from the start of their cluster, and say which of its items the fields below them have.
//!
//! ```text
//! cluster                    0        1
//! stored ends                2 2 5    1 4
//! the rows that are read       x x    x
//! offsets                    0 0 3    4
//! spans of the items           2..5   0..1
//! ```

use std::ops::Range;
use std::sync::Arc;

use super::encoding::Element;
use super::entries::Entries;
use super::pages::{Span, zeroed};
use crate::error::{Result, error, fail};
use crate::io::root::cursor::damaged;
use crate::plan::HostBuffer;
use crate::types::DType;

#[derive(Clone)]
pub(super) struct Lists {
    /// From 0, and never decreasing.
    pub offsets: HostBuffer,
    pub items: Arc<[Span]>,
}

#[derive(Clone)]
pub(super) struct Variants {
    /// The place of each variant among the valid ones, or -1.
    pub valid: HostBuffer,
    /// Of the valid ones.
    pub tags: HostBuffer,
    pub index: HostBuffer,
    pub members: Vec<Arc<[Span]>>,
}

impl Entries {
    /// The lists of one kind of particle usually have a column of offsets for each quantity, all equal. They are
    /// decoded once: ROOT stores equal pages once, and other writers give them equal bytes.
    pub(super) fn lists(&self, representations: &[usize], spans: &[Span]) -> Result<Lists> {
        // A list starts where the one before it ends.
        let widen = |span: &Span| Span { items: span.items.start.saturating_sub(1)..span.items.end, ..span.clone() };
        let pieces = self.ntuple.pieces(representations, &spans.iter().map(widen).collect::<Vec<_>>())?;
        self.lists_by_place.get(pieces.digest(spans, pieces.ranges()), || {
            let stored = pieces.stored(&self.ntuple.blobs)?;
            self.lists_by_content.get(pieces.digest(spans, &stored), || {
                let mut ends = zeroed(pieces.length.saturating_add(1))?;
                pieces.decode_into(Element::Offset, &stored, bytemuck::cast_slice_mut(&mut ends[1..]))?;
                join_clusters(ends, spans)
            })
        })
    }

    pub(super) fn variants(&self, representations: &[usize], spans: &[Span], members: usize) -> Result<Variants> {
        let pieces = self.ntuple.pieces(representations, spans)?;
        self.variants.get((pieces.digest(spans, pieces.ranges()), members), || {
            let mut words = zeroed(pieces.length.saturating_mul(Element::Switch.size()).div_ceil(8))?;
            let bytes = bytemuck::cast_slice_mut(&mut words);
            pieces.decode_into(Element::Switch, &pieces.stored(&self.ntuple.blobs)?, bytes)?;
            dispatch(bytes.as_chunks().0, spans, members)
        })
    }
}

/// Turns ends into offsets, in place. `ends` starts with a 0, and has one more end before each span that starts
/// inside its cluster.
fn join_clusters(mut ends: Vec<i64>, spans: &[Span]) -> Result<Lists> {
    let (mut read, mut written, mut items) = (1, 1, Vec::new());
    for span in spans {
        let (count, is_inside) = (span.items.len(), span.items.start > 0);
        let (first, before) = (if is_inside { ends[read] } else { 0 }, ends[written - 1]);
        read += usize::from(is_inside);
        let own = &ends[read..read + count];
        let last = own.last().copied().unwrap_or(first);
        // No difference overflows unless an end is negative, so one sign bit tells of any fault.
        let signs = own.iter().zip(own.iter().skip(1)).fold(0, |signs, (&a, &b)| signs | b | b.wrapping_sub(a));
        if first < 0 || signs < 0 || own.first().is_some_and(|&end| end < first) {
            fail!(Format, "the ROOT file is damaged: the offsets of the RNTuple's lists decrease");
        }
        before.checked_add(last - first).ok_or_else(damaged)?;
        if read != written {
            ends.copy_within(read..read + count, written);
        }
        if before != first {
            ends[written..written + count].iter_mut().for_each(|end| *end += before - first);
        }
        (read, written) = (read + count, written + count);
        let total = (span.total == Some(span.items.end)).then_some(last as usize);
        items.push(Span { cluster: span.cluster, items: first as usize..last as usize, total });
    }
    ends.truncate(written);
    Ok(Lists { offsets: ends.into(), items: items.into() })
}

fn dispatch(mut switches: &[[u8; 12]], spans: &[Span], count: usize) -> Result<Variants> {
    let (mut valid, mut tags, mut index) = (Vec::new(), Vec::<i8>::new(), Vec::<i64>::new());
    let (mut members, mut before) = (vec![Vec::new(); count], vec![0i64; count]);
    for span in spans {
        // ROOT appends each alternative's items in the order of the variants, but Uproot may repeat or skip some.
        let (mut ranges, first) = (vec![None::<Range<usize>>; count], tags.len());
        for switch in switches.split_off(..span.items.len()).ok_or_else(damaged)? {
            let (&[place @ .., a, b, c, d], valid_before) = (switch, tags.len() as i64);
            let (place, tag) = (i64::from_le_bytes(place), u32::from_le_bytes([a, b, c, d]) as usize);
            valid.push(if tag == 0 { -1 } else { valid_before });
            let Some(member) = tag.checked_sub(1) else { continue };
            let at = usize::try_from(place).map_err(|_| damaged())?;
            let range = ranges.get_mut(member).ok_or_else(damaged)?.get_or_insert(at..at);
            *range = range.start.min(at)..range.end.max(at + 1);
            tags.push(member as i8);
            index.push(place);
        }
        let mut shifts = vec![0; count];
        for (member, items) in ranges.into_iter().enumerate().filter_map(|(member, items)| Some((member, items?))) {
            shifts[member] = before[member] - items.start as i64;
            let length = i64::try_from(items.len()).ok().and_then(|length| length.checked_add(before[member]));
            before[member] = length.ok_or_else(damaged)?;
            members[member].push(Span { cluster: span.cluster, items, total: None });
        }
        index[first..].iter_mut().zip(&tags[first..]).for_each(|(place, &tag)| *place += shifts[tag as usize]);
    }
    if count == 1 {
        // There is then no union between the option and the items.
        valid.iter_mut().filter(|place| **place >= 0).for_each(|place| *place = index[*place as usize]);
    }
    let members = members.into_iter().map(Vec::into).collect();
    Ok(Variants { valid: valid.into(), tags: tags.into(), index: index.into(), members })
}

impl Lists {
    fn lengths(&self) -> impl Iterator<Item = u64> {
        self.offsets.as_slice::<i64>().windows(2).map(|list| (list[1] - list[0]) as u64)
    }

    /// As uint32 or uint64.
    pub fn counts(&self, dtype: DType) -> Result<HostBuffer> {
        match dtype {
            DType::UInt64 => Ok(self.lengths().collect::<Vec<_>>().into()),
            _ if self.lengths().fold(0, |all, length| all | length) > u32::MAX.into() => Err(damaged()),
            _ => Ok(self.lengths().map(|length| length as u32).collect::<Vec<_>>().into()),
        }
    }

    /// For optional items, which are stored as lists of one or none.
    pub fn index(&self) -> Result<HostBuffer> {
        if self.lengths().any(|length| length > 1) {
            return Err(error!(Format, "the ROOT file is damaged: an optional field has several values"));
        }
        let index = |list: &[i64]| if list[0] == list[1] { -1 } else { list[0] };
        Ok(self.offsets.as_slice::<i64>().windows(2).map(index).collect::<Vec<_>>().into())
    }
}
