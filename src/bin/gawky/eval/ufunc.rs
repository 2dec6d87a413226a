//! NumPy's ufuncs.

use gawky::{divmod, ufunc};

use super::case::Argument;
use super::{Answer, Case, Reply};

pub fn answer(case: &Case) -> Reply {
    let Some(name) = case.op.strip_prefix("ufunc.") else { return Ok(None) };
    let operands = case.args()?.into_iter().map(Argument::operand).collect::<Result<Vec<_>, _>>()?;
    Ok(Some(match (name, &operands[..]) {
        ("divmod", [dividend, divisor]) => Answer::Tuple(divmod(dividend, divisor).into()),
        _ => ufunc(name, operands).into(),
    }))
}
