//! Reads the entries of one branch, from only the baskets that hold them.

use std::ops::Range;
use std::sync::Arc;

use gawky_cpu::Workers;

use super::TTree;
use super::basket::{Basket, Place};
use crate::cancellation;
use crate::device::reserve;
use crate::error::{Result, fail};
use crate::io::root::cursor::{Cursor, damaged};
use crate::io::root::memo::Memo;
use crate::io::root::objects::{Shape, Totals, Values};
use crate::plan::HostBuffer;

/// Baskets that each thread decompresses before any is decoded. More would leave the cache.
const BATCH: usize = 4;

/// The first basket tells how much room the others need, which are not taken to be more than this many times as large.
const MAX_GROWTH: usize = 16;

/// A branch that holds values.
pub(super) struct Stream {
    /// Of an entry, or of one item of a split collection.
    pub shape: Shape,
    /// In order, each with its entries.
    pub baskets: Vec<(Range<usize>, Place)>,
    /// What counts the items of each entry, if it is a member of a split collection.
    pub collection: Option<Count>,
    /// Whether it is a base class of those items, and so is stored member by member.
    pub is_base: bool,
    /// Those that its shape refers to.
    pub counters: Vec<Count>,
    /// How many counters, each needing the next, must be read before it can be.
    pub chain: usize,
}

/// Integers in an earlier stream.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Count {
    pub stream: usize,
    /// Their place in a list of leaves.
    pub member: Option<usize>,
}

/// Reads the columns of one range of entries.
pub(super) struct Entries {
    tree: Arc<TTree>,
    totals: Memo<(Count, Range<usize>), HostBuffer>,
}

impl Count {
    /// Another for each counter of a tree.
    pub fn number(&self) -> u64 {
        (self.stream as u64) << 32 | self.member.map_or(0, |member| member as u64 + 1)
    }
}

impl Stream {
    /// The baskets that have any of some entries.
    pub fn baskets_of(&self, rows: &Range<usize>) -> &[(Range<usize>, Place)] {
        let first = self.baskets.partition_point(|(entries, _)| entries.end <= rows.start);
        let stop = self.baskets.partition_point(|(entries, _)| entries.start < rows.end);
        if rows.is_empty() { &[] } else { &self.baskets[first..stop] }
    }

    pub fn stored_ranges(&self, rows: &Range<usize>) -> impl Iterator<Item = Range<u64>> {
        self.baskets_of(rows).iter().filter_map(|(_, place)| match place {
            Place::File(range) => Some(range.clone()),
            Place::Tree(_) => None,
        })
    }
}

impl Entries {
    pub fn new(tree: Arc<TTree>) -> Entries {
        Entries { tree, totals: Memo::default() }
    }

    pub fn buffers(&self, stream: usize, rows: &Range<usize>) -> Result<Vec<HostBuffer>> {
        let (values, wanted) = self.values(stream, rows, Workers::Global)?;
        values.finish(wanted)
    }

    /// The running totals of a counter, from 0.
    pub fn totals(&self, count: &Count, rows: &Range<usize>) -> Result<HostBuffer> {
        self.totals.get((count.clone(), rows.clone()), || {
            let ((values, wanted), mut totals) = (self.values(count.stream, rows, Workers::Caller)?, vec![0i64]);
            reserve(&mut totals, wanted.len())?;
            let mut total = 0;
            totals.extend(values.member(count.member.as_slice()).integers().take(wanted.end).skip(wanted.start).map(
                |count| {
                    total = count.saturating_add(total).min(isize::MAX as usize);
                    total as i64
                },
            ));
            if totals.len() == wanted.len() + 1 { Ok(totals.into()) } else { Err(damaged()) }
        })
    }

    /// The values of whole baskets, and the range of them that belongs to `rows`.
    fn values(&self, stream: usize, rows: &Range<usize>, workers: Workers) -> Result<(Values<'_>, Range<usize>)> {
        let stream = &self.tree.streams[stream];
        let (baskets, mut values) = (stream.baskets_of(rows), Values::new(&stream.shape));
        if rows.is_empty() {
            return Ok((values, 0..0));
        }
        let entries = stream.baskets.last().map_or(0, |(entries, _)| entries.end);
        if entries < rows.end {
            fail!(Format, "the branch has {entries} entries, which is not as many as its tree has");
        }
        let covered = baskets[0].0.start..baskets[baskets.len() - 1].0.end;
        let items = stream.collection.as_ref().map(|count| self.totals(count, &covered)).transpose()?;
        let items = items.as_ref().map(HostBuffer::as_slice::<i64>);

        let input = &self.tree.input;
        let _prefetched = input.prefetch(stream.stored_ranges(rows).collect())?;
        let open = |(entries, place): &(Range<usize>, Place)| {
            let basket = match place {
                Place::Tree(basket) => basket.clone(),
                Place::File(range) => Basket::in_file(&input.read(range.start, range.end - range.start)?)?.into(),
            };
            if basket.entries == entries.len() { Ok(basket) } else { Err(damaged()) }
        };
        let mut totals = Vec::new();
        for batch in baskets.chunks(if workers.count() == 1 { 1 } else { BATCH * workers.count() }) {
            cancellation::check()?;
            for (basket, (entries, _)) in workers.map(batch.iter().collect(), &open).into_iter().zip(batch) {
                let basket = &*basket?;
                let items = items.map(|items| &items[entries.start - covered.start..=entries.end - covered.start]);
                if items.is_some() || !read_by_size(&mut values, basket)? {
                    if totals.is_empty() {
                        let counters = stream.counters.iter().map(|count| self.totals(count, &covered));
                        totals = counters.collect::<Result<_>>()?;
                    }
                    read_basket(&mut values, basket, items, stream.is_base, &totals)?;
                }
                if entries.start == covered.start && baskets.len() > 1 {
                    values.expect((covered.len() / entries.len()).min(MAX_GROWTH * baskets.len()));
                }
            }
        }
        let place = |row: usize| items.map_or(row - covered.start, |items| items[row - covered.start] as usize);
        Ok((values, place(rows.start)..place(rows.end)))
    }
}

/// Reads counted numbers without their counter, if the basket says where each entry ends.
fn read_by_size(values: &mut Values, basket: &Basket) -> Result<bool> {
    let Shape::Counted { is_pointer, item, .. } = values.shape else { return Ok(false) };
    let (Some(size), Some(ends)) = (item.stored_size(), basket.ends()?) else { return Ok(false) };
    let mut bytes = Cursor::new(&basket.data);
    if *is_pointer {
        let mut start = 0;
        for end in ends {
            let stored = end.checked_sub(std::mem::replace(&mut start, end) + 1);
            let length = stored.filter(|stored| stored % size == 0).ok_or_else(damaged)? / size;
            bytes.take(1)?;
            values.read_list(&mut bytes, length, &[])?;
        }
        return Ok(true);
    }
    let (mut leftovers, shift) = (0, size.trailing_zeros());
    // A shift can be vectorised, which a division cannot.
    if size.is_power_of_two() {
        values.push_ends(
            basket.entries,
            ends.map(|end| {
                leftovers |= end & (size - 1);
                end >> shift
            }),
        )?;
    } else {
        values.push_ends(
            basket.entries,
            ends.map(|end| {
                leftovers |= end % size;
                end / size
            }),
        )?;
    }
    values.parts[0].read(&mut bytes, basket.data.len() / size, &[])?;
    if leftovers == 0 { Ok(true) } else { Err(damaged()) }
}

/// `items` has the running totals of the items in the basket's entries, if it is a member of a split collection.
fn read_basket(
    values: &mut Values,
    basket: &Basket,
    items: Option<&[i64]>,
    is_base: bool,
    totals: Totals,
) -> Result<()> {
    let count = |entries: Range<usize>| {
        items.map_or(entries.len(), |items| (items[entries.end] - items[entries.start]) as usize)
    };
    let mut bytes = Cursor::new(&basket.data);
    if values.shape.stored_size().is_some() {
        values.read(&mut bytes, count(0..basket.entries), totals)?;
        return bytes.require_end();
    }
    let read = |values: &mut Values, bytes: &mut Cursor, count| {
        if is_base { values.read_memberwise(bytes, count, totals) } else { values.read(bytes, count, totals) }
    };
    let Some(ends) = basket.ends()? else {
        (0..basket.entries).try_for_each(|entry| read(values, &mut bytes, count(entry..entry + 1)))?;
        return bytes.require_end();
    };
    let mut start = 0;
    for (entry, end) in ends.enumerate() {
        let mut bytes = Cursor::new(&basket.data[std::mem::replace(&mut start, end)..end]);
        match count(entry..entry + 1) {
            // An empty collection may still have its members' frames.
            0 => continue,
            // Old leaves store nothing for an empty string.
            1 if bytes.rest.is_empty() && matches!(values.shape, Shape::Text) => values.push_text(&[])?,
            count => read(values, &mut bytes, count)?,
        }
        bytes.require_end()?;
    }
    Ok(())
}
