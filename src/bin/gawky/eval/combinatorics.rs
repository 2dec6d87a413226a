//! Combinations and cartesian products.

use gawky::{Array, Cartesian, Combinations, argcartesian, cartesian};

use super::case::Argument;
use super::{Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "combinations" => case.array()?.combinations(combinations(case)?).into(),
        "argcombinations" => case.array()?.argcombinations(combinations(case)?).into(),
        "cartesian" => product(case, cartesian)?.into(),
        "argcartesian" => product(case, argcartesian)?.into(),
        _ => return Ok(None),
    }))
}

fn combinations(case: &Case) -> Result<Combinations, Refusal> {
    let mut options = Combinations::of(case.arg(1).int()?).axis(case.axis()?).replacement(case.flag("replacement")?);
    if let Some(names) = case.kwarg("fields").optional(Argument::strings)? {
        options = options.fields(names);
    }
    for (name, value) in case.kwarg("parameters").json["json"].as_object().into_iter().flatten() {
        options = options.with_parameter(name, &value.to_string());
    }
    Ok(options)
}

fn product(case: &Case, operation: fn(Vec<Array>, Cartesian) -> Array) -> Result<Array, Refusal> {
    let (mut options, nested) = (Cartesian::axis(case.axis()?), case.kwarg("nested"));
    let (names, arrays): (Vec<&str>, _) = match case.arg(0).dict()? {
        Some(entries) => entries.into_iter().unzip(),
        None => (vec![], case.arg(0).list()?),
    };
    // What names no array is past the last one.
    let place = |array: Argument| match array.json.as_u64() {
        Some(place) if names.is_empty() => place as usize,
        _ => names.iter().position(|name| array.json == name).unwrap_or(arrays.len()),
    };
    options = match nested.list() {
        Ok(breaks) => options.nested_after(breaks.into_iter().map(place)),
        Err(_) => options.nested(nested.optional(Argument::bool)?.unwrap_or(false)),
    };
    if !names.is_empty() {
        options = options.fields(names);
    }
    Ok(operation(arrays.into_iter().map(Argument::array).collect::<Result<_, _>>()?, options))
}
