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
        "min" => Array::min,
        "nanargmax" => Array::nanargmax,
        "nanargmin" => Array::nanargmin,
        "nanmax" => Array::nanmax,
        "nanmin" => Array::nanmin,
        "nanprod" => Array::nanprod,
        "nansum" => Array::nansum,
        "prod" => Array::prod,
        "ptp" => Array::ptp,
        "sum" => Array::sum,
        "argsort" => return Ok(Some(case.array()?.argsort(sort(case)?).into())),
        "sort" => return Ok(Some(case.array()?.sort(sort(case)?).into())),
        _ => return Ok(None),
    };
    Ok(Some(reducer(&case.array()?, options(case)?).into()))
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
