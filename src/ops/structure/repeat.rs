use crate::array::{Array, Operand};
use crate::error::{error, fail};
use crate::layout::{Broadcaster, MAX_LIST_LENGTH};
use crate::ops::slice::Picks;
use crate::plan::{Domain, Route};
use crate::types::Storage;

impl Array {
    /// Repeats each item, like `np.repeat` on axis 0. `counts` is one integer, or a flat array with one for each item.
    ///
    /// ```
    /// use gawky::Array;
    ///
    /// assert_eq!(Array::from(vec![7, 8, 9]).repeat(Array::from(vec![2, 0, 1])).to_json()?, "[7,7,9]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Value`](crate::ErrorKind::Value) if a count is negative or missing.
    #[track_caller]
    pub fn repeat(&self, counts: impl Into<Operand>) -> Array {
        Array::record_all("repeat", &[self, &counts.into().array], |cx, operands| {
            let rows = operands[0].array()?.domain();
            cx.require_lengths(rows, operands[1].layout.domain(), true)?;
            let lined_up = Broadcaster { right: false, ..Broadcaster::new(cx) }
                .many(operands, &|level| Ok(Some(level.inputs.clone())))?;
            let (items, counts) = (&lined_up[0].layout, &lined_up[1].layout);
            let picks = Picks::of(counts).ok().filter(|picks| picks.kept().is_none());
            let Some(Picks { values: mut given, present }) = picks else {
                fail!(Type, "the counts must be integers, not {}", counts.item_type());
            };
            if let Some(present) = present {
                cx.require(&present, &[], |culprit| error!(Value, "the count at {} is missing", culprit.path))?;
                given = present.select(&given, &given.like(0));
            }
            let valid = given.ge(&given.like(0)).and(&given.le(&given.like(MAX_LIST_LENGTH)));
            cx.require(&valid, &[&given], |culprit| {
                error!(Value, "the count at {} is {}", culprit.path, culprit.details[0])
            })?;
            let repeats = Domain::expand(&valid.select(&given, &given.like(0)).cast(Storage::I32));
            Ok(items.take(&Route::spread(items.domain(), &repeats)))
        })
    }
}
