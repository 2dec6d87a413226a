use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout};
use crate::plan::{Domain, Node};
use crate::types::Storage;

impl Array {
    /// The coordinates of the numbers that are not zero or missing, as one int64 array for each axis. This is
    /// `ak.where` with one argument, and here the lists may be ragged.
    ///
    /// ```
    /// let found = gawky::Array::from_json("[[0, 7], [], [5, null, 6]]")?.nonzero()?;
    /// assert_eq!((found[0].to_vec::<i64>()?, found[1].to_vec::<i64>()?), (vec![0, 2, 2], vec![1, 0, 2]));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the array carries an error or is not made of numbers, so that the number of results is unknown.
    #[track_caller]
    pub fn nonzero(&self) -> Result<Vec<Array>> {
        Array::record_many("nonzero", &[self], |_, operands| {
            let array = operands[0].array()?;
            let mut coordinates = vec![array.domain().position()];
            let found = Domain::filter(&truths(array, &mut coordinates)?);
            Ok(coordinates.iter().map(|places| Layout::leaf(places.spread(&found).cast(Storage::I64)).into()).collect())
        })
    }
}

/// Whether each number is other than zero. Each list on the way adds the places of its items.
fn truths(layout: &Layout, coordinates: &mut Vec<Node>) -> Result<Node> {
    match (layout.numbers(), layout.kind()) {
        (Some(numbers), _) => Ok(numbers.truth()),
        (_, Kind::Option(option)) => truths(&option.project(), coordinates),
        (_, Kind::List(list)) if !layout.is_text() => {
            let (lists, content) = list.packed();
            coordinates.push(lists.local());
            truths(&content, coordinates)
        }
        _ => fail!(Type, "is not defined for {}", layout.item_type()),
    }
}
