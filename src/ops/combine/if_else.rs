use super::plain::choose;
use crate::array::{Array, Operand};
use crate::layout::{Broadcaster, Layout, Missing};

/// The condition and options of [`if_else`]. An array converts to it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Condition {
    array: Array,
    mergebool: bool,
}

impl Condition {
    /// Holds where the array's numbers are not zero.
    pub fn new(array: impl Into<Array>) -> Condition {
        Condition { array: array.into(), mergebool: true }
    }

    /// Whether booleans in one branch become numbers beside numbers in the other, as they do by default.
    pub fn mergebool(self, mergebool: bool) -> Condition {
        Condition { mergebool, ..self }
    }
}

impl<A: Into<Array>> From<A> for Condition {
    fn from(array: A) -> Condition {
        Condition::new(array)
    }
}

/// Takes items from `then` where the condition holds and from `otherwise` elsewhere, like `ak.where`.
///
/// The three are broadcast as deep as the condition goes, and branches whose types do not merge give a union. An item
/// is missing if the condition or the chosen branch is. A plain number is an int64 or a float64, but beside uint64
/// it follows the rule of [`Array::fill_none`].
///
/// ```
/// let x = gawky::Array::from_json("[[1, -2], [], [-3, null]]")?;
/// assert_eq!(gawky::if_else(x.gt(0), &x, 0).to_json()?, "[[1,0],[],[0,null]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn if_else(condition: impl Into<Condition>, then: impl Into<Operand>, otherwise: impl Into<Operand>) -> Array {
    let Condition { array, mergebool } = condition.into();
    let (then, otherwise): (Operand, Operand) = (then.into(), otherwise.into());
    Array::record_all("if_else", &[&array, &then.array, &otherwise.array], |cx, operands| {
        Broadcaster { missing: Missing::Kept, ..Broadcaster::new(cx) }.one(operands, |level| {
            let condition = &level.inputs[0];
            let Some(numbers) = condition.without_option().numbers() else { return Ok(None) };
            let branches = [(level.inputs[1].clone(), then.plain), (level.inputs[2].clone(), otherwise.plain)];
            let chosen = choose(cx, &numbers.truth(), branches, mergebool)?;
            Ok(Some(if condition.is_option() { Layout::option(&condition.present(), chosen) } else { chosen }))
        })
    })
}
