//! Operations on the structure of lists.

use gawky::Padding;

use super::{Case, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "copy" => case.array()?.into(),
        "to_packed" => case.array()?.to_packed().into(),
        "to_regular" => case.array()?.to_regular(case.axis()?).into(),
        "from_regular" => case.array()?.from_regular(case.axis()?).into(),
        "unflatten" => case.array()?.unflatten(case.arg(1).operand()?, case.axis()?).into(),
        "run_lengths" => case.array()?.run_lengths().into(),
        "num" => case.array()?.num(case.axis()?).into(),
        "local_index" => case.array()?.local_index(case.axis()?).into(),
        "firsts" => case.array()?.firsts(case.axis()?).into(),
        "singletons" => case.array()?.singletons(case.axis()?).into(),
        "flatten" => case.array()?.flatten(case.axis()?).into(),
        "ravel" => case.array()?.ravel().into(),
        "is_none" => case.array()?.is_none(case.axis()?).into(),
        "drop_none" => case.array()?.drop_none(case.axis()?).into(),
        "pad_none" => {
            case.array()?.pad_none(Padding::to(case.arg(1).int()?).axis(case.axis()?).clip(case.flag("clip")?)).into()
        }
        _ => return Ok(None),
    }))
}
