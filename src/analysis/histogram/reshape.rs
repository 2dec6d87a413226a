//! Projecting, slicing and rebinning. Each moves the contents of old slots to new ones, by one scatter.

use std::ops::{Bound, Range, RangeBounds};

use super::bins::Kind;
use super::{Bins, Histogram, Key, flattened, gridded, shape};
use crate::array::Array;
use crate::error::{Result, error, fail};
use crate::plan::{Domain, Node};

/// What becomes of one axis.
pub(super) struct Move {
    /// Its rank among the new axes, and its new bins. Without them it is summed away.
    pub to: Option<(usize, Bins)>,
    /// The new slot of each old one, or `None` to drop it.
    pub slots: Vec<Option<usize>>,
}

impl Move {
    pub fn kept(rank: usize, bins: &Bins) -> Result<Move> {
        Ok(Move { to: Some((rank, bins.clone())), slots: (0..bins.slots()?).map(Some).collect() })
    }
}

impl Histogram {
    /// Keeps these axes, in this order, and sums over the others, with their underflow and overflow. An axis is given
    /// by its number, name or label.
    ///
    /// ```
    /// use gawky::{Array, Bins, Histogram};
    ///
    /// let (x, y) = (Array::from(vec![0, 1, 1]), Array::from(vec![0, 0, 9]));
    /// let histogram = Histogram::of([(x, Bins::integer(0, 2).name("x")), (y, Bins::integer(0, 2).name("y"))]);
    /// assert_eq!(histogram.project(["x"]).values().to_json()?, "[0,1,2,0]");
    /// assert_eq!(histogram.sum("y", 0..2).values().to_json()?, "[0,1,1,0]");
    /// assert_eq!(histogram.pick("x", 1).values().to_json()?, "[0,1,0,1]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn project(&self, axes: impl IntoIterator<Item = impl Into<Key>>) -> Histogram {
        Histogram::compose("project", &self.axes, || {
            let kept = axes.into_iter().map(|axis| self.find_axis(axis)).collect::<Result<Vec<_>>>()?;
            if let Some(twice) = (1..kept.len()).find(|&rank| kept[..rank].contains(&kept[rank])) {
                fail!(Axis, "axis {} is asked for twice", kept[twice]);
            }
            let moved = |(axis, bins): (usize, &Bins)| match kept.iter().position(|&kept| kept == axis) {
                Some(rank) => Move::kept(rank, bins),
                None => Ok(Move { to: None, slots: vec![Some(0); bins.slots()?] }),
            };
            self.moved(&self.axes.iter().enumerate().map(moved).collect::<Result<Vec<_>>>()?)
        })
    }

    /// Sums a range of an axis's bins, which count from 0, and drops the axis. An open start takes in underflow, and an
    /// open end overflow.
    #[track_caller]
    pub fn sum(&self, axis: impl Into<Key>, bins: impl RangeBounds<usize>) -> Histogram {
        self.change("sum", axis.into(), |old| {
            let (range, under) = (bounded(&bins, old)?, usize::from(old.flows()[0]));
            let start = if bins.start_bound() == Bound::Unbounded { 0 } else { range.start + under };
            let stop = if bins.end_bound() == Bound::Unbounded { usize::MAX } else { range.end + under };
            Ok((None, (0..old.slots()?).map(|slot| (start..stop).contains(&slot).then_some(0)).collect()))
        })
    }

    /// The bin of one category, or of one integer, without its axis.
    #[track_caller]
    pub fn pick(&self, axis: impl Into<Key>, key: impl Into<Key>) -> Histogram {
        let key = key.into();
        self.change("pick", axis.into(), |old| {
            let slot = match (&old.kind, &key) {
                (Kind::Categories { keys, .. }, _) => keys.iter().position(|own| *own == key),
                (&Kind::Integer { low, high }, &Key::Integer(it)) => {
                    (low..high).contains(&it).then(|| (it - low) as usize + 1)
                }
                (Kind::Integer { .. }, _) => None,
                _ => return Err(error!(Type, "the axis has no categories").note("help", "`sum` takes bins by number")),
            };
            let Some(slot) = slot else { fail!(Index, "the axis has no bin for {key:?}") };
            Ok((None, (0..old.slots()?).map(|old| (old == slot).then_some(0)).collect()))
        })
    }

    /// Keeps a range of an axis's bins, which count from 0. The others join underflow and overflow, if it has those.
    ///
    /// ```
    /// let pt = gawky::Array::from(vec![5, 15, 25, 35]);
    /// let histogram = gawky::Histogram::of([(pt, gawky::Bins::regular(4, 0.0, 40.0))]);
    /// assert_eq!(histogram.slice(0, 2..).values().to_json()?, "[2,1,1,0]");
    /// assert_eq!(histogram.rebin(0, 2).axes()[0].edges()?, [0.0, 20.0, 40.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn slice(&self, axis: impl Into<Key>, bins: impl RangeBounds<usize>) -> Histogram {
        self.change("slice", axis.into(), |old| regrouped(old, bounded(&bins, old)?, 1))
    }

    /// Merges each `factor` neighbouring bins of an axis of numbers. Any that are left over join overflow.
    #[track_caller]
    pub fn rebin(&self, axis: impl Into<Key>, factor: usize) -> Histogram {
        self.change("rebin", axis.into(), |old| match old.keys() {
            Some(_) => fail!(Type, "categories cannot be merged"),
            None if factor == 0 || factor > old.count() => {
                fail!(Value, "cannot merge {factor} of {} bins", old.count())
            }
            None => regrouped(old, 0..old.count() / factor * factor, factor),
        })
    }

    /// The number of the axis that has this name or label. A number stands for itself, or if negative counts from the end.
    pub fn find_axis(&self, axis: impl Into<Key>) -> Result<usize> {
        self.values.check()?;
        let (axis, count) = (axis.into(), self.axes.len());
        let found = match &axis {
            Key::Integer(number) => usize::try_from(if *number < 0 { number + count as i64 } else { *number }).ok(),
            Key::Text(text) => (self.axes.iter().position(|bins| bins.name == *text))
                .or_else(|| self.axes.iter().position(|bins| bins.label == *text)),
        };
        found.filter(|&found| found < count).ok_or_else(|| {
            let names: Vec<&str> =
                self.axes.iter().map(|it| if it.name.is_empty() { &*it.label } else { &it.name }).collect();
            error!(Axis, "the histogram has no axis {axis:?}").note("axes", format!("{names:?}"))
        })
    }

    /// Gives one axis other bins, or none.
    #[track_caller]
    fn change(&self, operation: &'static str, axis: Key, change: impl FnOnce(&Bins) -> Result<Change>) -> Histogram {
        Histogram::compose(operation, &self.axes, || {
            let axis = self.find_axis(axis)?;
            let mut moves =
                (0..).zip(&self.axes).map(|(rank, bins)| Move::kept(rank, bins)).collect::<Result<Vec<_>>>()?;
            let (bins, slots) = change(&self.axes[axis])?;
            moves[axis] = Move { to: bins.map(|bins| (axis, bins)), slots };
            self.moved(&moves)
        })
    }

    /// There is a move for each axis.
    pub(super) fn moved(&self, moves: &[Move]) -> Result<Histogram> {
        let mut ranked: Vec<&(usize, Bins)> = moves.iter().flat_map(|it| &it.to).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let axes: Vec<Bins> = ranked.iter().map(|(_, bins)| bins.clone()).collect();
        let (old_slots, (sizes, slots)) = (shape(&self.axes)?.1, shape(&axes)?);

        let targets = moves.iter().fold(vec![Some(0)], |outer, Move { to, slots }| {
            let later =
                ranked.iter().zip(&sizes).filter(|((other, _), _)| to.as_ref().is_some_and(|(rank, _)| other > rank));
            let stride: usize = later.map(|(_, size)| size).product();
            outer.iter().flat_map(|&start| slots.iter().map(move |&slot| Some(start? + slot? * stride))).collect()
        });
        let targets = Node::from_host(targets.iter().map(|slot| slot.map_or(-1, |it| it as i32)).collect::<Vec<_>>());
        let [values, variances] = [&self.values, &self.variances].map(|contents| {
            Array::record_all("histogram", &[contents], |cx, operands| {
                let flat = flattened(cx, &operands[0].layout, old_slots)?;
                Ok(gridded(&targets.scatter(Some(&flat), &Domain::rows(slots)), &sizes))
            })
        });
        Ok(Histogram { axes, values, variances })
    }
}

/// The new bins of an axis, and the new slot of each old one.
type Change = (Option<Bins>, Vec<Option<usize>>);

fn bounded(range: &impl RangeBounds<usize>, bins: &Bins) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let stop = match range.end_bound() {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(&stop) => stop,
        Bound::Unbounded => bins.count(),
    };
    if start > stop || stop > bins.count() {
        fail!(Index, "the bins {start}..{stop} are out of range for an axis that has {}", bins.count());
    }
    Ok(start..stop)
}

/// Merges each `factor` of a range of bins.
fn regrouped(old: &Bins, range: Range<usize>, factor: usize) -> Result<Change> {
    let edges: Vec<f64> = old.edges()?[range.start..=range.end].iter().copied().step_by(factor).collect();
    let (count, low, high) = (edges.len() - 1, edges[0], edges[edges.len() - 1]);
    let is_regular = || Bins::regular(count, low, high).edges().is_ok_and(|even| even == edges);
    let new = old.with_kind(match &old.kind {
        Kind::Categories { keys, grows } => Kind::Categories { keys: keys[range.clone()].into(), grows: *grows },
        Kind::Integer { .. } if factor == 1 => Kind::Integer { low: low as i64, high: high as i64 },
        // The edges must stay the very floats that the entries were compared with.
        Kind::Regular { .. } | Kind::Integer { .. } if is_regular() => Kind::Regular { count, low, high },
        _ => Kind::Variable(edges.into()),
    });
    let [has_under, has_over] = new.flows();
    let under = usize::from(has_under);
    let moved = |slot: usize| match slot.checked_sub(under + range.start) {
        None if has_under => Some(0),
        Some(bin) if bin < range.len() => Some(under + bin / factor),
        _ => has_over.then_some(under + count),
    };
    Ok((Some(new), (0..old.slots()?).map(moved).collect()))
}
