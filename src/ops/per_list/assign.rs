//! New arrays with some items replaced.

use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Leaf, List, Missing};
use crate::ops::{Zip, zip};
use crate::plan::{Extreme, Node, Route, Segments};
use crate::types::{DType, Storage};

impl Array {
    /// A copy with some items replaced, like `copy[selection] = values` in NumPy.
    ///
    /// The selection is a mask, or indexes into the array or into each list; of equal indexes the last wins. The
    /// values are broadcast to the selection, so for a mask they are as long as the array. A plain number takes the
    /// array's dtype.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 7, 4], [], [9]]")?;
    /// assert_eq!(x.assign(x.gt(5), 0).to_json()?, "[[1,0,4],[],[0]]");
    /// assert_eq!(x.assign(gawky::Array::from_json("[[0, -1], [], []]")?, 5).to_json()?, "[[5,7,5],[],[9]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn assign(&self, selection: impl Into<Array>, values: impl Into<Operand>) -> Array {
        let (selection, values): (&Array, Operand) = (&selection.into(), values.into());
        Array::compose("assign", &[self, selection], || {
            let values = match self.dtype()? {
                Some(dtype) => values.typed(dtype),
                None => values,
            };
            if selection.dtype()? == Some(DType::Bool) {
                return Ok(Array::record_all(
                    "assign",
                    &[self, &selection.fill_none(false, -1), &values.array],
                    replace,
                ));
            }
            let depth = selection.shaped()?.layout.depths().1;
            let writes = zip(Zip::new([selection.into(), values]).depth_limit(depth));
            Ok(Array::record_all("assign", &[self, &writes], write_all))
        })
    }
}

/// The operands are the array, a mask and the new values.
fn replace(cx: &Context, operands: &[Shaped]) -> Result<Shaped> {
    Broadcaster { right: false, ..Broadcaster::new(cx) }.one(operands, |level| {
        let [old, mask, new] = &level.inputs[..] else { unreachable!("there are three operands") };
        let chosen = |mask: Leaf| {
            Layout::choose(&[mask.values().clone(), mask.values().not()], &[new.clone(), old.clone()], true)
        };
        mask.numbers().filter(|_| old.depths().1 <= new.depths().1).map(chosen).transpose()
    })
}

/// The second operand has pairs of an index and a value.
fn write_all(cx: &Context, operands: &[Shaped]) -> Result<Shaped> {
    let is_writes = |layout: &Layout| matches!(layout.kind(), Kind::Record(_));
    if is_writes(&operands[1].layout) {
        let (array, writes) = (List::whole(cx, operands[0].array()?)?, List::whole(cx, &operands[1].layout)?);
        return Ok(write(cx, &array, &writes)?.1.into());
    }
    Broadcaster { right: false, missing: Missing::Skipped, ..Broadcaster::new(cx) }.one(operands, |level| {
        match (level.inputs[0].kind(), level.inputs[1].kind()) {
            (Kind::List(array), Kind::List(writes)) if is_writes(writes.raw_content()) => {
                let (lists, items) = write(cx, array, writes)?;
                Ok(Some(Layout::packed_list(&lists, array.size(), items)))
            }
            (Kind::Leaf(_) | Kind::Record(_), _) => fail!(Index, "the indexes are deeper than the array"),
            _ => Ok(None),
        }
    })
}

fn write(cx: &Context, array: &List, writes: &List) -> Result<(Segments, Layout)> {
    let ((lists, old), (written, pairs)) = (array.packed(), writes.packed());
    let Kind::Record(pairs) = pairs.kind() else { unreachable!("writes are pairs") };
    let index = pairs.field(0);
    let (present, index) = match index.without_option().numbers() {
        Some(leaf) if leaf.values().storage().is_integer() || matches!(index.kind(), Kind::Unknown) => {
            (index.present(), leaf.values().cast(Storage::I64))
        }
        _ => fail!(Type, "the selection must be booleans or integers, not {}", index.item_type()),
    };
    let counts = lists.counts().spread(written.inner()).cast(Storage::I64);
    let place = index.lt(&index.like(0)).select(&index.add(&counts), &index);
    let inside = place.ge(&place.like(0)).and(&place.lt(&counts));
    cx.require(&inside.or(&present.not()), &[&index, &counts], |culprit| {
        error!(
            Index,
            "index {} at {} is out of range for {} items", culprit.details[0], culprit.path, culprit.details[1]
        )
    })?;

    // Sorted stably by place, the last write to each place is the one before a change.
    let place = inside.and(&present).select(&place, &place.like(-1)).cast(Storage::I32);
    let (outer, order, rank) = (lists.outer(), written.argsort(Extreme::Min, &place), written.local());
    let (sorted, next) = (place.pick(outer, &order), rank.add(&rank.like(1)));
    let is_last =
        next.equal(&written.counts().spread(written.inner())).or(&sorted.not_equal(&sorted.pick(outer, &next)));
    let target = lists.inner().position().pick(outer, &sorted);
    let target = is_last.and(&sorted.ge(&sorted.like(0))).select(&target, &target.like(-1));
    let writer = target.scatter(Some(&order.add(&order.like(1)).cast(Storage::I64)), lists.inner()).cast(Storage::I32);

    let new = pairs.field(1).take(&Route::pick(written.inner(), outer, &writer.sub(&writer.like(1))));
    let masks = [writer.gt(&writer.like(0)), Node::constant(lists.inner(), true)];
    Ok((lists, Layout::choose(&masks, &[new, old], true)?))
}
