//! Operations on types.

use gawky::{AsType, ErrorKind, Like};
use serde_json::{Value, json};

use super::case::Argument;
use super::{Answer, Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "categories" => match case.array()?.categories() {
            none if none.check().is_err_and(|error| error.kind() == ErrorKind::Type) => Answer::Plain(Value::Null),
            categories => categories.into(),
        },
        "enforce_type" => case.array()?.enforce_type(&case.arg(1).str()?.parse()?).into(),
        "full_like" => case.array()?.full_like(case.arg(1).operand()?, like(case)?).into(),
        "ones_like" => case.array()?.ones_like(like(case)?).into(),
        "zeros_like" => case.array()?.zeros_like(like(case)?).into(),
        "validity_error" => match case.array() {
            Err(Refusal::Error(_)) => Answer::Plain(true.into()),
            array => Answer::Plain(array?.validity_error()?.is_some().into()),
        },
        "from_categorical" => case.array()?.from_categorical().into(),
        "is_categorical" => Answer::Plain(case.array()?.is_categorical()?.into()),
        "parameters" => {
            let parameters: Value = serde_json::from_str(&case.array()?.parameters()?).expect("parameters are JSON");
            Answer::Plain(json!({"json": parameters}))
        }
        "type" => Answer::Plain(case.array()?.array_type()?.to_string().into()),
        "values_astype" => {
            let to = AsType::new(case.arg(1).dtype()?).including_unknown(case.flag("including_unknown")?);
            case.array()?.values_astype(to).into()
        }
        "with_name" => case.array()?.with_name(case.arg(1).optional(Argument::str)?).into(),
        "with_parameter" => {
            case.array()?.with_parameter(case.arg(1).str()?, &case.arg(2).json["json"].to_string()).into()
        }
        "without_parameters" => case.array()?.without_parameters().into(),
        _ => return Ok(None),
    }))
}

fn like(case: &Case) -> Result<Like, Refusal> {
    let dtype = case.kwarg("dtype").optional(Argument::dtype)?;
    Ok(Like::dtype(dtype).including_unknown(case.flag("including_unknown")?))
}
