//! Filling bins: a histogram is a scatter of each entry's slot.

use super::bins::{Bins, MAX_BINS};
use crate::analysis::real::real_numbers;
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
        Array::compose("histogram", &[self], || {
            let (bins, values) = bins.meeting(self.clone())?;
            Ok(Array::record_all("histogram", &[&values], |cx, operands| Ok(fill(cx, &[bins], operands)?.remove(0))))
        })
    }
}

/// The number of slots on each axis, and their product.
pub(super) fn shape(axes: &[Bins]) -> Result<(Vec<usize>, usize)> {
    let sizes = axes.iter().map(Bins::slots).collect::<Result<Vec<_>>>()?;
    match sizes.iter().try_fold(1usize, |all, &size| all.checked_mul(size).filter(|&all| all <= MAX_BINS + 2)) {
        Some(slots) => Ok((sizes, slots)),
        None => fail!(Limit, "there are more than {MAX_BINS} bins"),
    }
}

/// The sums of weights and of their squares, with a regular dimension for each axis. There is an operand for each axis,
/// and then perhaps the weights.
pub(super) fn fill(cx: &Context, axes: &[Bins], operands: &[Shaped]) -> Result<Vec<Shaped>> {
    let (sizes, slots) = shape(axes)?;
    if axes.is_empty() {
        fail!(Value, "needs at least one axis");
    }
    let mut sums = Sums { axes, sizes: &sizes, slots: Domain::rows(slots), found: None };
    if let [one] = operands {
        sums.add_all(&one.layout, false)?;
    } else {
        let tuples = Broadcaster::new(cx).one(operands, |level| {
            Ok(real_numbers(&level.inputs)?.map(|_| Layout::record(level.domain(), None, level.inputs.clone())))
        })?;
        sums.add_all(&tuples.layout, true)?;
    }
    let zeros = Node::constant(&sums.slots, 0i64);
    Ok(sums.found.unwrap_or([zeros.clone(), zeros]).map(|flat| gridded(&flat, &sizes)).into())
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
        let columns = real_numbers(columns)?.expect("lists, options and unions have been opened");
        let mut slot = self.axes[0].slot_of(columns[0].values());
        for ((bins, &size), column) in self.axes.iter().zip(self.sizes).zip(&columns).skip(1) {
            slot = slot.mul(&Node::scalar(slot.domain(), size as i32)).add(&bins.slot_of(column.values()));
        }
        // In float32 a bin would stop growing at 2^24 weights, and the square of a small weight would vanish.
        let weights = columns.get(self.axes.len()).map(|weights| weights.values().cast(Storage::F64));
        let squares = weights.as_ref().map(|weights| weights.mul(weights));
        let new = [weights, squares].map(|weights| slot.scatter(weights.as_ref(), &self.slots));
        self.found = Some(self.found.take().map_or(new.clone(), |old| [0, 1].map(|which| old[which].add(&new[which]))));
        Ok(())
    }
}

/// With a regular dimension for each size, and as a scalar if there is none.
pub(super) fn gridded(flat: &Node, sizes: &[usize]) -> Shaped {
    let Some((&rows, inner_sizes)) = sizes.split_first() else { return Shaped::scalar(Layout::leaf(flat.clone())) };
    let mut domains = vec![Domain::rows(rows)];
    for &size in inner_sizes {
        domains.push(domains[domains.len() - 1].regular(size));
    }
    let cells = Layout::leaf(flat.take(&domains[domains.len() - 1].position()));
    let nest = |inner, (outer, &size): (&Domain, &usize)| {
        Layout::packed_list(&Segments::new(outer, &outer.regular(size)), Some(size), inner)
    };
    domains.iter().zip(inner_sizes).rev().fold(cells, nest).into()
}

/// The reverse of [`gridded`]: int64 or float64 on rows. Evaluation fails unless there are so many slots.
pub(super) fn flattened(cx: &Context, contents: &Layout, slots: usize) -> Result<Node> {
    match contents.kind() {
        Kind::List(list) if !contents.is_text() => flattened(cx, &list.packed().1, slots),
        _ => {
            let Some(leaves) = real_numbers(std::slice::from_ref(contents))? else {
                fail!(Type, "the contents of bins must be numbers, not {}", contents.item_type());
            };
            let (numbers, rows) = (leaves[0].values(), Domain::rows(slots));
            cx.require_lengths(&rows, numbers.domain(), false)?;
            Ok(numbers.take(&rows.position()).cast(if numbers.storage().is_float() {
                Storage::F64
            } else {
                Storage::I64
            }))
        }
    }
}
