//! Comparing arrays.

use gawky::Compare;

use super::case::Argument;
use super::{Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "isclose" => case.array()?.isclose(options(case)?).into(),
        "almost_equal" => case.array()?.almost_equal(options(case)?).into(),
        "array_equal" => case.array()?.array_equal(options(case)?).into(),
        _ => return Ok(None),
    }))
}

fn options(case: &Case) -> Result<Compare, Refusal> {
    let flag = |name| case.kwarg(name).json == true;
    let options = (Compare::to(case.arg(1).operand()?).equal_nan(flag("equal_nan")).dtype_exact(flag("dtype_exact")))
        .check_parameters(flag("check_parameters"))
        .check_regular(flag("check_regular"));
    let [rtol, atol] = ["rtol", "atol"].map(|name| case.kwarg(name).optional(Argument::float));
    Ok(options.tolerance(rtol?.unwrap_or(0.0), atol?.unwrap_or(0.0)))
}
