//! Reducers, statistics and sorting.

use gawky::{Array, Reduce, Sort};

use super::case::Argument;
use super::{Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    let reducer: fn(&Array, Reduce) -> Array = match case.op {
        "all" => Array::all,
        "any" => Array::any,
        "argmax" => Array::argmax,
        "argmin" => Array::argmin,
        "count" => Array::count,
        "count_nonzero" => Array::count_nonzero,
        "max" => Array::max,
        "mean" => Array::mean,
        "min" => Array::min,
        "nanargmax" => Array::nanargmax,
        "nanargmin" => Array::nanargmin,
        "nanmax" => Array::nanmax,
        "nanmean" => Array::nanmean,
        "nanmin" => Array::nanmin,
        "nanprod" => Array::nanprod,
        "nanstd" => Array::nanstd,
        "nansum" => Array::nansum,
        "nanvar" => Array::nanvar,
        "prod" => Array::prod,
        "ptp" => Array::ptp,
        "softmax" => Array::softmax,
        "std" => Array::std,
        "sum" => Array::sum,
        "var" => Array::var,
        _ => return with_more_arguments(case),
    };
    Ok(Some(reducer(&case.array()?, options(case)?).into()))
}

fn with_more_arguments(case: &Case) -> Reply {
    let result = match case.op {
        "argsort" => case.array()?.argsort(sort(case)?),
        "corr" => case.array()?.corr(&case.arg(1).array()?, options(case)?),
        "covar" => case.array()?.covar(&case.arg(1).array()?, options(case)?),
        "linear_fit" => case.array()?.linear_fit(&case.arg(1).array()?, options(case)?),
        "moment" => {
            let n = case.arg(1).expect("a 32-bit power", case.arg(1).int()?.try_into().ok())?;
            case.array()?.moment(n, options(case)?)
        }
        "sort" => case.array()?.sort(sort(case)?),
        _ => return Ok(None),
    };
    Ok(Some(result.into()))
}

fn sort(case: &Case) -> Result<Sort, Refusal> {
    Ok(Sort::axis(case.axis()?).ascending(case.flag("ascending")?))
}

fn options(case: &Case) -> Result<Reduce, Refusal> {
    let mut options =
        Reduce::axis(case.axis()?).keepdims(case.flag("keepdims")?).mask_identity(case.flag("mask_identity")?);
    if let Some(initial) = case.kwarg("initial").optional(Argument::operand)? {
        options = options.initial(initial);
    }
    if let Some(weight) = case.kwarg("weight").optional(Argument::operand)? {
        options = options.weight(weight);
    }
    if let Some(ddof) = case.kwarg("ddof").optional(Argument::float)? {
        options = options.ddof(ddof);
    }
    Ok(options)
}
