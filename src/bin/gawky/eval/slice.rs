//! Slicing, and the fields of records.

use gawky::{Ellipsis, NewAxis, Selector, Slice, Span};
use serde_json::Value;

use super::case::Argument;
use super::{Answer, Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "getitem" => {
            case.array()?.slice(case.arg(1).list()?.into_iter().map(selector).collect::<Result<Slice, _>>()?).into()
        }
        "fields" => Answer::Plain(case.array()?.fields()?.into()),
        "is_tuple" => Answer::Plain(case.array()?.is_tuple()?.into()),
        "unzip" => Answer::Tuple(case.array()?.unzip_all()?),
        "without_field" => {
            let path = case.arg(1).str().map(|name| vec![name]).or_else(|_| case.arg(1).strings())?;
            case.array()?.without_field(path).into()
        }
        _ => return Ok(None),
    }))
}

fn selector(item: Argument) -> Result<Selector, Refusal> {
    if let Some(bounds) = item.get("slice") {
        let bounds =
            bounds.list()?.into_iter().map(|bound| bound.optional(Argument::int)).collect::<Result<Vec<_>, _>>()?;
        let [start, stop, step] = item.expect("three bounds", bounds.try_into().ok())?;
        return Ok(Span::new(start, stop).step(step.unwrap_or(1)).into());
    }
    Ok(match item.json {
        Value::String(name) => name.as_str().into(),
        Value::Array(names) if names.is_empty() => Vec::<i64>::new().into(),
        Value::Array(_) => item.strings()?.into(),
        _ if item.get("ellipsis").is_some() => Ellipsis.into(),
        _ if item.get("newaxis").is_some() => NewAxis.into(),
        _ => {
            item.int().map(Selector::from).or_else(|_| item.operand().map(|index| gawky::Array::from(index).into()))?
        }
    })
}
