//! Filling bins: a histogram is a scatter of each entry's slot.

use super::bins::{Bins, MOST_BINS};
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout};
use crate::plan::{Domain, Node, Segments};
use crate::types::Storage;

impl Array {
    /// Counts all the numbers, at any depth, in bins. Missing values are left out. For weights, more axes and plots,
    /// see [`Histogram`](crate::Histogram).
    ///
    /// The result is a flat int64 array: underflow, each bin, then overflow. Histograms that are evaluated together,
    /// by [`eval`](crate::eval) or as the fields of a [`zip`](crate::zip), are filled in one pass.
    ///
    /// ```
    /// use gawky::{Array, Bins};
    ///
    /// let pt = Array::from_json("[[-1, 5, 15], [], [null, 12, 20]]")?;
    /// assert_eq!(pt.histogram(Bins::regular(2, 0.0, 20.0)).to_vec::<i64>()?, [1, 1, 2, 1]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn histogram(&self, bins: Bins) -> Array {
        Array::record_all("histogram", &[self], |cx, operands| Ok(fill(cx, &[bins], operands)?.remove(0)))
    }
}

/// The sums of weights and of their squares, with a regular dimension for each axis. There is an operand for each axis,
/// and then perhaps the weights.
pub(super) fn fill(cx: &Context, axes: &[Bins], operands: &[Shaped]) -> Result<Vec<Shaped>> {
    let sizes = axes.iter().map(Bins::slots).collect::<Result<Vec<_>>>()?;
    let Some(slots) =
        sizes.iter().try_fold(1usize, |all, &size| all.checked_mul(size).filter(|&all| all <= MOST_BINS + 2))
    else {
        fail!(Limit, "there are more than {MOST_BINS} bins");
    };
    if axes.is_empty() {
        fail!(Value, "needs at least one axis");
    }
    let mut sums = Sums { axes, sizes: &sizes, slots: Domain::rows(slots), found: None };
    if let [one] = operands {
        sums.add_all(&one.layout, false)?;
    } else {
        let tuples = Broadcaster::new(cx).one(operands, |level| {
            if level.inputs.iter().any(|input| matches!(input.kind(), Kind::Record(_))) {
                fail!(Type, "needs real numbers, not records");
            }
            let at_numbers = level.inputs.iter().all(|input| input.numbers().is_some());
            Ok(at_numbers.then(|| Layout::record(level.domain(), None, level.inputs.clone())))
        })?;
        sums.add_all(&tuples.layout, true)?;
    }
    let zeros = Node::constant(&sums.slots, 0i64);
    Ok(sums.found.unwrap_or([zeros.clone(), zeros]).map(|flat| gridded(&flat, &sizes).into()).into())
}

struct Sums<'a> {
    axes: &'a [Bins],
    sizes: &'a [usize],
    slots: Domain,
    found: Option<[Node; 2]>,
}

impl Sums<'_> {
    /// The entries are tuples if operands were broadcast, and otherwise the numbers themselves.
    fn add_all(&mut self, layout: &Layout, tuples: bool) -> Result<()> {
        match layout.kind() {
            Kind::Record(record) if tuples => self.add(&record.fields().collect::<Vec<_>>()),
            Kind::List(list) if !layout.is_text() => self.add_all(&list.packed().1, tuples),
            Kind::Option(option) => self.add_all(&option.project(), tuples),
            Kind::Union(union) => union.projections().try_for_each(|member| self.add_all(&member, tuples)),
            _ => self.add(std::slice::from_ref(layout)),
        }
    }

    fn add(&mut self, columns: &[Layout]) -> Result<()> {
        let real = |column: &Layout| match column.numbers() {
            Some(leaf) if !leaf.dtype().is_complex() && leaf.dtype().time_unit().is_none() => Ok(leaf.values().clone()),
            _ => fail!(Type, "needs real numbers, not {}", column.item_type()),
        };
        let columns = columns.iter().map(real).collect::<Result<Vec<_>>>()?;
        let mut slot = self.axes[0].slot_of(&columns[0])?;
        for ((bins, &size), column) in self.axes.iter().zip(self.sizes).zip(&columns).skip(1) {
            slot = slot.mul(&Node::scalar(slot.domain(), size as i32)).add(&bins.slot_of(column)?);
        }
        let weights = columns.get(self.axes.len()).map(|weights| match weights.storage() {
            Storage::F32 => weights.clone(),
            _ => weights.cast(Storage::F64),
        });
        let squares = weights.as_ref().map(|weights| weights.mul(weights));
        let new = [weights, squares].map(|weights| slot.scatter(weights.as_ref(), &self.slots));
        let wide = |a: &Node, b: &Node| {
            if a.storage() == b.storage() { a.add(b) } else { a.cast(Storage::F64).add(&b.cast(Storage::F64)) }
        };
        self.found =
            Some(self.found.take().map_or(new.clone(), |old| [0, 1].map(|which| wide(&old[which], &new[which]))));
        Ok(())
    }
}

fn gridded(flat: &Node, sizes: &[usize]) -> Layout {
    let mut domains = vec![Domain::rows(sizes[0])];
    for &size in &sizes[1..] {
        domains.push(domains[domains.len() - 1].regular(size));
    }
    let cells = Layout::leaf(flat.take(&domains[domains.len() - 1].position()));
    let nest = |inner, (outer, &size): (&Domain, &usize)| {
        Layout::packed_list(&Segments::new(outer, &outer.regular(size)), Some(size), inner)
    };
    domains.iter().zip(&sizes[1..]).rev().fold(cells, nest)
}
