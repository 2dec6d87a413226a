//! Operations on the structure of lists.

use super::{Case, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "copy" => case.array()?.into(),
        "num" => case.array()?.num(case.axis()?).into(),
        _ => return Ok(None),
    }))
}
