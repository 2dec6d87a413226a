//! From Parquet's definition and repetition levels to masks and offsets.
//!
//! A column has an entry for each value, missing item and empty list. The definition level says how many of the
//! column's steps the entry passes, and the repetition level which list it continues, or 0 for a new row.
//!
//! ```text
//! rows        [[1, 2], [], null, [3]]
//! definition    2  2   1   0      2
//! repetition    0  1   0   0      0
//! ```

use std::iter::once;

use super::pooled_vec::PooledVec;
use crate::device::{require_memory, reserve};
use crate::error::{Result, fail};
use crate::io::table::Named;

/// A node above a column that has a definition level. Those that have a buffer hold their key.
#[derive(Clone)]
pub(super) enum Ancestor {
    Mask(String),
    /// An option of nothing.
    Null(String),
    /// Parquet allows a null here, and the counts of levels or the type say that there is none.
    Present,
    /// A null here is a value: NaT.
    Filled,
    List {
        key: String,
        wide: bool,
    },
    Regular(usize),
}

/// The levels of some whole rows.
#[derive(Default)]
pub(super) struct Levels {
    pub definition: Vec<i16>,
    pub repetition: Vec<i16>,
}

/// Which entries start an item at some depth. Under a missing record or regular list, items are placeholders.
#[derive(Clone, Copy, Default)]
struct Depth {
    least_definition: i16,
    most_repetition: i16,
}

impl Depth {
    #[inline]
    fn starts_item(self, (&definition, &repetition): (&i16, &i16)) -> bool {
        (definition >= self.least_definition) & (repetition <= self.most_repetition)
    }
}

/// The buffers of a column's steps, so far.
pub(super) struct Structure<'a> {
    steps: &'a [Ancestor],
    buffers: Vec<Growing>,
    starts: Vec<u32>,
    /// How many items the column has, with values or without.
    items: usize,
    /// Which of them have values, once one has none.
    valued: Option<Vec<bool>>,
}

#[derive(Default)]
struct Growing {
    /// Empty until an item is missing, since most nullable columns have no null.
    mask: Vec<bool>,
    /// The items before that.
    present: usize,
    narrow: PooledVec<i32>,
    wide: PooledVec<i64>,
    /// The items of all its lists.
    content: usize,
}

impl<'a> Structure<'a> {
    /// `rows` is a guess.
    pub fn new(steps: &'a [Ancestor], rows: usize) -> Result<Structure<'a>> {
        let mut buffers: Vec<_> = steps.iter().map(|_| Growing::default()).collect();
        if let Some((step, buffer)) = steps.iter().zip(&mut buffers).find(|(it, _)| matches!(it, Ancestor::List { .. }))
        {
            match step {
                Ancestor::List { wide: true, .. } => buffer.wide = PooledVec::with_capacity(rows + 1)?,
                _ => buffer.narrow = PooledVec::with_capacity(rows + 1)?,
            }
        }
        Ok(Structure { steps, buffers, starts: Vec::new(), items: 0, valued: None })
    }

    /// Takes in some rows, which gave `values` values.
    pub fn extend(&mut self, levels: &mut Levels, values: usize) -> Result<()> {
        if self.steps.is_empty() {
            self.items += values;
            return Ok(());
        }
        levels.repetition.resize(levels.definition.len(), 0);
        if levels.repetition.first().is_some_and(|&level| level != 0) || levels.definition.len() > i32::MAX as usize {
            fail!(Format, "the repetition levels do not make rows");
        }
        let mut depth = Depth::default();
        for ((step, buffer), level) in self.steps.iter().zip(&mut self.buffers).zip(1..) {
            let inner = Depth { least_definition: level, most_repetition: depth.most_repetition + 1 };
            match step {
                Ancestor::Mask(_) if buffer.mask.is_empty() && !levels.any_stops_before(level, depth) => {
                    buffer.present += levels.items(depth);
                }
                Ancestor::Mask(_) | Ancestor::Null(_) => {
                    buffer.fill_mask()?;
                    levels.reaching(level, depth, &mut buffer.mask)?;
                }
                Ancestor::Present if levels.count(|definition| definition == level - 1) > 0 => {
                    fail!(Format, "a value is null, though the file's levels or type say that none is")
                }
                Ancestor::Present | Ancestor::Filled => {}
                Ancestor::List { wide, .. } => {
                    let (starts, items) = levels.list_starts(depth, inner, &mut self.starts);
                    let before = buffer.content;
                    buffer.content += items;
                    match wide {
                        true => buffer.wide.extend(starts.iter().map(|&start| before as i64 + i64::from(start)))?,
                        false if buffer.content > i32::MAX as usize => fail!(Format, "there are too many values"),
                        false => buffer.narrow.extend(starts.iter().map(|&start| before as i32 + start as i32))?,
                    }
                    depth = inner;
                }
                Ancestor::Regular(size) => {
                    *levels = levels.padded(depth, inner, *size)?;
                    depth.most_repetition += 1;
                }
            }
        }
        let items = levels.count(|definition| definition >= depth.least_definition);
        if items != values || self.valued.is_some() {
            require_memory(if self.valued.is_none() { self.items } else { 0 })?;
            let valued = self.valued.get_or_insert_with(|| vec![true; self.items]);
            levels.reaching(self.steps.len() as i16, depth, valued)?;
            if valued[self.items..].iter().filter(|&&valued| valued).count() != values {
                fail!(Format, "the definition levels do not match the values");
            }
        }
        self.items += items;
        Ok(())
    }

    /// The buffers, and which items have values unless all do.
    pub fn finish(mut self) -> Result<(Vec<Named>, Option<Vec<bool>>)> {
        self.buffers.iter_mut().try_for_each(Growing::fill_mask)?;
        require_memory(if matches!(self.steps.last(), Some(Ancestor::Null(_))) { 4 * self.items } else { 0 })?;
        let mut named = Vec::new();
        for (step, Growing { mask, mut narrow, mut wide, content, .. }) in self.steps.iter().zip(self.buffers) {
            named.push(match step {
                Ancestor::Mask(key) => (key.clone(), "mask", mask.into()),
                Ancestor::Null(key) => (key.clone(), "index", vec![-1; mask.len()].into()),
                Ancestor::List { key, wide: false } => {
                    narrow.extend(once(content as i32))?;
                    (key.clone(), "offsets", narrow.into())
                }
                Ancestor::List { key, wide: true } => {
                    wide.extend(once(content as i64))?;
                    (key.clone(), "offsets", wide.into())
                }
                Ancestor::Present | Ancestor::Filled | Ancestor::Regular(_) => continue,
            });
        }
        Ok((named, self.valued))
    }
}

impl Growing {
    fn fill_mask(&mut self) -> Result<()> {
        let present = std::mem::take(&mut self.present);
        reserve(&mut self.mask, present).map(|()| self.mask.resize(self.mask.len() + present, true))
    }
}

impl Levels {
    fn entries(&self) -> impl Iterator<Item = (&i16, &i16)> {
        self.definition.iter().zip(&self.repetition)
    }

    /// Counts in 16-bit lanes, which vectorises four times as wide.
    fn count(&self, wanted: impl Fn(i16) -> bool) -> usize {
        let count = |block: &[i16]| block.iter().map(|&level| u16::from(wanted(level))).sum::<u16>() as usize;
        self.definition.chunks(1 << 15).map(count).sum()
    }

    fn any_stops_before(&self, level: i16, depth: Depth) -> bool {
        self.count(|definition| (definition >= depth.least_definition) & (definition < level)) > 0
    }

    fn items(&self, depth: Depth) -> usize {
        let starts = |(definition, repetition): (&[i16], &[i16])| {
            definition.iter().zip(repetition).map(|entry| u16::from(depth.starts_item(entry))).sum::<u16>() as usize
        };
        self.definition.chunks(1 << 15).zip(self.repetition.chunks(1 << 15)).map(starts).sum()
    }

    /// Appends whether each item at a depth passes the step that has `level`.
    fn reaching(&self, level: i16, depth: Depth, out: &mut Vec<bool>) -> Result<()> {
        reserve(out, self.definition.len())?;
        let mut next = out.len();
        out.resize(next + self.definition.len(), false);
        for entry in self.entries() {
            out[next] = *entry.0 >= level;
            next += usize::from(depth.starts_item(entry));
        }
        out.truncate(next);
        Ok(())
    }

    /// Where each list starts, and how many items all have. Short lists would make a branch here costly.
    fn list_starts<'a>(&self, lists: Depth, items: Depth, starts: &'a mut Vec<u32>) -> (&'a [u32], usize) {
        starts.resize(starts.len().max(self.definition.len()), 0);
        let (starts, mut next, mut count) = (&mut starts[..], 0, 0);
        for entry in self.entries() {
            starts[next] = count;
            next += usize::from(lists.starts_item(entry));
            count += u32::from(items.starts_item(entry));
        }
        (&starts[..next], count as usize)
    }

    /// The same rows with `size` placeholders for each regular list that is missing.
    fn padded(&self, lists: Depth, items: Depth, size: usize) -> Result<Levels> {
        let missing = self.entries().filter(|&entry| lists.starts_item(entry) && *entry.0 < items.least_definition);
        require_memory(missing.count().saturating_mul(size).saturating_mul(2 * size_of::<i16>()))?;
        let (mut padded, mut count) = (Levels::default(), size);
        let uneven = || fail!(Format, "a list of fixed size {size} has another length");
        for entry @ (&definition, &repetition) in self.entries() {
            let mut copies = 1;
            if lists.starts_item(entry) {
                if count != size || size > 0 && definition == items.least_definition - 1 {
                    return uneven();
                }
                (count, copies) = if definition < items.least_definition { (size, size) } else { (0, 1) };
            }
            count += usize::from(items.starts_item(entry));
            padded.definition.extend(std::iter::repeat_n(definition, copies));
            padded
                .repetition
                .extend((0..copies).map(|copy| if copy == 0 { repetition } else { items.most_repetition }));
        }
        if count == size { Ok(padded) } else { uneven() }
    }
}
