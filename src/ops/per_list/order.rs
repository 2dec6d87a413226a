//! Selecting and grouping by order. Each is a few public operations, which fuse.

use crate::array::Array;
use crate::error::{Result, fail};
use crate::ops::structure::run_lengths;
use crate::ops::{Axis, Reduce, Sort, zip};

impl Array {
    /// The items of each list, sorted stably by a key that has the same lists. They may be records. So may the key,
    /// and then its first field counts most.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 5, "id": 1}, {"pt": 9, "id": 2}], []]"#)?;
    /// let hardest_first = jets.sort_by(jets.field("pt"), gawky::Sort::axis(1).ascending(false));
    /// assert_eq!(hardest_first.field("id").to_json()?, "[[2,1],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by(&self, key: impl Into<Array>, options: impl Into<Sort>) -> Array {
        let key = &key.into();
        Array::compose("sort_by", &[self, key], || {
            let options: Sort = options.into();
            Ok(self.keyed_by(key, options.axis)?.0.slice(order(key, options)?))
        })
    }

    /// The item of each list whose key is least, or a missing value. The first of equal keys wins.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[-3, 2, -2], []]")?;
    /// assert_eq!(x.min_by(x.abs(), 1).to_json()?, "[2,null]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn min_by(&self, key: impl Into<Array>, axis: impl Into<Axis>) -> Array {
        let key = &key.into();
        Array::compose("min_by", &[self, key], || self.winner(key, axis.into(), Array::argmin))
    }

    /// The item of each list whose key is greatest, or a missing value. The first of equal keys wins.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[-3, 2], []]")?;
    /// assert_eq!(x.max_by(x.abs(), 1).to_json()?, "[-3,null]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn max_by(&self, key: impl Into<Array>, axis: impl Into<Axis>) -> Array {
        let key = &key.into();
        Array::compose("max_by", &[self, key], || self.winner(key, axis.into(), Array::argmax))
    }

    /// The `k` greatest values of each list, or as many as it has, greatest first. Missing values are left out.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 7, 4], [null, 2]]")?;
    /// assert_eq!(x.top_k(2, 1).to_json()?, "[[7,4],[2]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn top_k(&self, k: usize, axis: impl Into<Axis>) -> Array {
        let (axis, k) = (axis.into(), crate::ops::saturated(k));
        Array::compose("top_k", &[self], || {
            innermost(self, axis)?;
            self.drop_none(axis).sort(Sort::axis(axis).ascending(false)).range_on(axis, None, Some(k))
        })
    }

    /// The distinct numbers or strings of each innermost list, sorted. Missing values are left out, and all NaNs are one.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 1, 3, null], []]")?;
    /// assert_eq!(x.unique(1).to_json()?, "[[1,3],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn unique(&self, axis: impl Into<Axis>) -> Array {
        let axis = axis.into();
        Array::compose("unique", &[self], || {
            if axis == Axis::All {
                return Ok(self.flatten(axis).unique(0));
            }
            innermost(self, axis)?;
            let sorted = self.drop_none(axis).sort(axis);
            let place = sorted.local_index(axis);
            let previous = sorted.slice(&place - 1);
            // NaN sorts first, so only the first of them is kept.
            Ok(sorted.slice(place.eq(0) | sorted.ne(previous) & sorted.eq(&sorted)))
        })
    }

    /// Splits each innermost list of a key into groups of equal keys, and gives the matching items in one list for
    /// each group. Groups are in the order of their keys, and items keep theirs. NaNs form the first group, and
    /// missing keys the last. A key of records groups by all of its fields.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 4, 5, 6], []]")?;
    /// assert_eq!(x.group_by(&x % 2, 1).to_json()?, "[[[4,6],[3,5]],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn group_by(&self, key: impl Into<Array>, axis: impl Into<Axis>) -> Array {
        let (key, axis) = (&key.into(), axis.into());
        Array::compose("group_by", &[self, key], || {
            let (items, axis) = self.keyed_by(key, axis)?;
            // A list that the items lack has no groups, even if the key has it.
            let order = items.local_index(axis).slice(order(key, axis.into())?);
            let sorted = zip(columns(key)?).slice(&order);
            let sizes = sorted.record("group_by", |_, keys| run_lengths(keys, true));
            Ok(items.slice(&order).unflatten(sizes.flatten(Axis::All), axis))
        })
    }

    /// The items where a mask is true. Unlike a slice, it also drops those whose mask is missing, and a regular mask
    /// selects within each list.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[5, 1], [], [0]]")?;
    /// assert_eq!(x.filter(x.max(1).gt(2)).to_json()?, "[[5,1]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn filter(&self, mask: impl Into<Array>) -> Array {
        let mask = &mask.into();
        Array::compose("filter", &[self, mask], || Ok(self.slice(mask.fill_none(false, -1).from_regular(Axis::All))))
    }

    fn winner(&self, key: &Array, axis: Axis, place: fn(&Array, Reduce) -> Array) -> Result<Array> {
        let (items, axis) = self.keyed_by(key, axis)?;
        Ok(items.slice(place(key, Reduce::axis(axis).keepdims(true))).firsts(axis))
    }

    /// The same array, checked to have a key's lists, and the key's [innermost] axis.
    fn keyed_by(&self, key: &Array, axis: Axis) -> Result<(Array, i64)> {
        let axis = innermost(key, axis)?;
        let every_key = columns(key)?[0].from_regular(Axis::All).is_none(axis).ones_like(None);
        // A mask must be as long as what it selects from. Only that check is wanted, and the operand hands it on.
        let checked = Array::record_all("key", &[self, &self.slice(every_key)], |_, operands| Ok(operands[0].clone()));
        Ok((checked, axis))
    }
}

/// The places that sort a key. Each sort is stable, so the field that counts most is sorted last.
fn order(key: &Array, options: Sort) -> Result<Array> {
    let mut columns = columns(key)?.into_iter().rev();
    let least = columns.next().expect("a key has a column").argsort(options);
    Ok(columns.fold(least, |order, column| order.slice(column.slice(&order).argsort(options))))
}

/// The key itself, or the fields of its records at any depth.
fn columns(key: &Array) -> Result<Vec<Array>> {
    if key.fields()?.is_empty() {
        return Ok(vec![key.clone()]);
    }
    Ok(key.unzip_all()?.iter().map(columns).collect::<Result<Vec<_>>>()?.concat())
}

/// The key's innermost axis, counted from the top, since the items may have further lists. Any other axis is refused:
/// its places would be taken for places within the innermost lists.
fn innermost(key: &Array, axis: Axis) -> Result<i64> {
    let (axis, (least, most)) = (axis.one()?, key.shaped()?.array()?.depths());
    if least != most || axis != -1 && axis != most as i64 - 1 {
        fail!(Axis, "axis {axis} is not the innermost axis of items of {}", key.item_type()?);
    }
    Ok(most as i64 - 1)
}
