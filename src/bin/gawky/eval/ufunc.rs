//! NumPy's ufuncs, and the other element-wise functions.

use gawky::{NanToNum, divmod, ufunc};

use super::case::Argument;
use super::{Answer, Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    let result = match case.op {
        "ufunc.divmod" => {
            return Ok(Some(Answer::Tuple(divmod(case.arg(0).operand()?, case.arg(1).operand()?).into())));
        }
        "real" => case.array()?.real(),
        "imag" => case.array()?.imag(),
        "angle" if case.flag("deg")? => case.array()?.angle_degrees(),
        "angle" => case.array()?.angle(),
        "round" => case.array()?.round(case.kwarg("decimals").int()?.clamp(i32::MIN.into(), i32::MAX.into()) as i32),
        "nan_to_none" => case.array()?.nan_to_none(),
        "nan_to_num" => case.array()?.nan_to_num(finite_values(case)?),
        op => {
            let Some(name) = op.strip_prefix("ufunc.") else { return Ok(None) };
            ufunc(name, case.args()?.into_iter().map(Argument::operand).collect::<Result<Vec<_>, _>>()?)
        }
    };
    Ok(Some(result.into()))
}

fn finite_values(case: &Case) -> Result<NanToNum, Refusal> {
    let [posinf, neginf] = ["posinf", "neginf"].map(|name| case.kwarg(name).optional(Argument::float));
    let values = posinf?.into_iter().fold(NanToNum::nan(case.kwarg("nan").float()?), NanToNum::posinf);
    Ok(neginf?.into_iter().fold(values, NanToNum::neginf))
}
