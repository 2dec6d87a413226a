//! The growing columns behind an [`ArrayBuilder`](super::ArrayBuilder).

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::numbers::Numbers;
use crate::error::{Result, fail};
use crate::io::assemble::Strings;
use crate::layout::Host;
use crate::types::{Class, DType, Parameters, Storage};

/// Every field has an entry for every record, so records that share few fields would fill memory from a small input.
/// Past this many entries, at least one in [`SPARSEST`] must have been given.
const MAX_ABSENT_FIELDS: usize = 1 << 26;
const SPARSEST: usize = 1000;

/// One place in the type, with all the items that have arrived there. Slots refer to others by their number.
#[derive(Clone, Default)]
pub(super) struct Slot {
    pub len: usize,
    missing: Vec<Range<usize>>,
    /// One for each kind of value; with several, the slot is a union.
    pub members: Vec<Member>,
    /// The member of each item that is not missing, once there are several.
    tags: Vec<i8>,
}

#[derive(Clone)]
pub(super) enum Member {
    Booleans(Vec<bool>),
    Numbers(Numbers),
    Times(DType, Vec<i64>),
    Text { utf8: bool, strings: Strings },
    Lists { offsets: Vec<i64>, content: usize },
    Tuples { len: usize, fields: Range<usize> },
    Records(Records),
}

#[derive(Clone, Default)]
pub(super) struct Records {
    pub name: Option<String>,
    pub len: usize,
    pub fields: Vec<(String, usize)>,
    pub places: FxHashMap<String, usize>,
}

impl Slot {
    /// Appends missing items until it has `len`.
    pub fn pad(&mut self, len: usize) {
        match self.missing.last_mut() {
            _ if len <= self.len => return,
            Some(run) if run.end == self.len => run.end = len,
            _ => self.missing.push(self.len..len),
        }
        self.len = len;
    }

    /// Counts one more item of the member that `fits`, which `make` adds if there is none. Gives its tag.
    #[inline]
    pub fn enter(&mut self, fits: impl Fn(&Member) -> bool, make: impl FnOnce() -> Member) -> Result<usize> {
        let tag = match self.members.iter().position(fits) {
            Some(tag) => tag,
            None => self.add(make())?,
        };
        if self.members.len() > 1 {
            self.tags.push(tag as i8);
        }
        self.len += 1;
        Ok(tag)
    }

    #[cold]
    fn add(&mut self, member: Member) -> Result<usize> {
        match self.members.len() {
            1 => self.tags = vec![0; self.present()],
            128 => fail!(Limit, "a union holds at most 128 types"),
            _ => {}
        }
        self.members.push(member);
        Ok(self.members.len() - 1)
    }

    fn present(&self) -> usize {
        self.len - self.missing.iter().map(Range::len).sum::<usize>()
    }

    /// For each item, its place among those that are present, or -1.
    fn ranks(&self) -> Vec<i64> {
        let (mut ranks, mut next) = (Vec::with_capacity(self.len), 0..);
        for run in self.missing.iter().chain([&(self.len..self.len)]) {
            ranks.extend(next.by_ref().take(run.start - ranks.len()));
            ranks.resize(run.end, -1);
        }
        ranks
    }
}

/// Takes a slot's buffers, and those of all below it.
pub(super) fn finish(slots: &mut [Slot], number: usize) -> Result<Host> {
    let mut slot = std::mem::take(&mut slots[number]);
    let mut members = Vec::new();
    for member in std::mem::take(&mut slot.members) {
        members.push(finish_member(slots, member)?);
    }
    if members.len() > 1 {
        return Ok(union(&slot, members));
    }
    let content = members.pop().unwrap_or_else(Host::empty);
    Ok(if slot.missing.is_empty() { content } else { Host::optional(slot.ranks(), content) })
}

fn finish_member(slots: &mut [Slot], member: Member) -> Result<Host> {
    Ok(match member {
        Member::Booleans(values) => Host::numbers(DType::Bool, values),
        Member::Numbers(numbers) => numbers.finish(),
        Member::Times(dtype, ticks) => Host::numbers(dtype, ticks),
        Member::Text { utf8, strings } => strings.finish(utf8),
        Member::Lists { offsets, content } => Host::lists(offsets, finish(slots, content)?),
        Member::Tuples { len, fields } => Host::records(None, len, finish_fields(slots, fields.collect(), len)?),
        Member::Records(Records { name, len, fields, .. }) => {
            let (names, numbers): (Vec<_>, _) = fields.into_iter().unzip();
            let records = Host::records(Some(names.into()), len, finish_fields(slots, numbers, len)?);
            name.into_iter().fold(records, |records, name| records.marked(Parameters::RECORD, &name))
        }
    })
}

fn finish_fields(slots: &mut [Slot], numbers: Vec<usize>, len: usize) -> Result<Vec<Host>> {
    let given: usize = numbers.iter().map(|&number| slots[number].present() + slots[number].missing.len()).sum();
    if numbers.len().saturating_mul(len) > MAX_ABSENT_FIELDS.max((given + len).saturating_mul(SPARSEST)) {
        fail!(Limit, "{len} records have {} different fields, and share too few of them", numbers.len());
    }
    let field = |number: usize| {
        slots[number].pad(len);
        finish(slots, number)
    };
    numbers.into_iter().map(field).collect()
}

/// A union is never inside an option: every member is optional, and the first holds the missing items.
fn union(slot: &Slot, mut members: Vec<Host>) -> Host {
    let ranks = slot.ranks();
    let tags: Vec<i8> = ranks.iter().map(|&rank| if rank < 0 { 0 } else { slot.tags[rank as usize] }).collect();
    let mut counts = vec![0i64; members.len()];
    let place = |&tag: &i8| {
        counts[tag as usize] += 1;
        counts[tag as usize] - 1
    };
    let index: Vec<i64> = tags.iter().map(place).collect();
    if !slot.missing.is_empty() {
        let (first, mut next) = (members.remove(0), 0..);
        let in_first = ranks.iter().zip(&tags).filter(|(_, tag)| **tag == 0);
        let places = in_first.map(|(&rank, _)| if rank < 0 { -1 } else { next.next().unwrap_or(-1) }).collect();
        members = [Host::optional(places, first)].into_iter().chain(members.into_iter().map(Host::unmasked)).collect();
    }
    Host::node(Class::Union { index: Storage::I64 }, slot.len, vec![tags.into(), index.into()], members)
}
