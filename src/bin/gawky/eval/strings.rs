//! `str.*`

use gawky::{Pattern, Span, ValueSet};

use super::case::{Argument, Refusal};
use super::{Case, Reply};

pub fn answer(case: &Case) -> Reply {
    if case.op == "strings_astype" {
        return Ok(Some(case.array()?.strings_astype(case.arg(1).dtype()?).into()));
    }
    let Some(op) = case.op.strip_prefix("str.") else { return Ok(None) };
    let strings = case.array()?.str();
    let (int, bytes) = (|place| case.arg(place).int(), |place| case.arg(place).bytes());
    let padding = || case.kwarg("padding").bytes();
    let result = match op {
        "capitalize" => strings.capitalize(),
        "center" => strings.center(int(1)?, padding()?),
        "count_substring" | "count_substring_regex" => strings.count_substring(pattern(case)?),
        "ends_with" => strings.ends_with(pattern(case)?),
        "extract_regex" => strings.extract_regex(bytes(1)?),
        "find_substring" | "find_substring_regex" => strings.find_substring(pattern(case)?),
        "index_in" => strings.index_in(value_set(case)?),
        "is_alnum" => strings.is_alnum(),
        "is_alpha" => strings.is_alpha(),
        "is_ascii" => strings.is_ascii(),
        "is_decimal" => strings.is_decimal(),
        "is_digit" => strings.is_digit(),
        "is_in" => strings.is_in(value_set(case)?),
        "is_lower" => strings.is_lower(),
        "is_numeric" => strings.is_numeric(),
        "is_printable" => strings.is_printable(),
        "is_space" => strings.is_space(),
        "is_title" => strings.is_title(),
        "is_upper" => strings.is_upper(),
        "join" => strings.join(case.arg(1).operand()?),
        "join_element_wise" => {
            let mut others = case.args()?.into_iter().skip(1).map(Argument::operand).collect::<Result<Vec<_>, _>>()?;
            let separator = others.pop().unwrap_or("".into());
            strings.join_element_wise(others, separator)
        }
        "length" => strings.length(),
        "lower" => strings.lower(),
        "lpad" => strings.lpad(int(1)?, padding()?),
        "ltrim" => strings.ltrim(bytes(1)?),
        "ltrim_whitespace" => strings.ltrim_whitespace(),
        "match_like" => strings.match_like(pattern(case)?),
        "match_substring" | "match_substring_regex" => strings.match_substring(pattern(case)?),
        "repeat" => strings.repeat(case.arg(1).operand()?),
        "replace_slice" => strings.replace_slice(int(1)?, int(2)?, bytes(3)?),
        "replace_substring" | "replace_substring_regex" => strings.replace_substring(pattern(case)?, bytes(2)?),
        "reverse" => strings.reverse(),
        "rpad" => strings.rpad(int(1)?, padding()?),
        "rtrim" => strings.rtrim(bytes(1)?),
        "rtrim_whitespace" => strings.rtrim_whitespace(),
        "slice" => {
            let span = Span::new(Some(int(1)?), case.kwarg("stop").optional(Argument::int)?);
            strings.slice(span.step(case.kwarg("step").int()?))
        }
        "split_pattern" | "split_pattern_regex" | "split_whitespace" => strings.split(pattern(case)?),
        "starts_with" => strings.starts_with(pattern(case)?),
        "swapcase" => strings.swapcase(),
        "title" => strings.title(),
        "to_categorical" => strings.to_categorical(),
        "trim" => strings.trim(bytes(1)?),
        "trim_whitespace" => strings.trim_whitespace(),
        "upper" => strings.upper(),
        _ => return Ok(None),
    };
    Ok(Some(result.into()))
}

fn value_set(case: &Case) -> Result<ValueSet, Refusal> {
    Ok(ValueSet::new(case.arg(1).array()?).skip_nones(case.flag("skip_nones")?))
}

fn pattern(case: &Case) -> Result<Pattern, Refusal> {
    let pattern = match case.op.rsplit('_').next() {
        Some("whitespace") => Pattern::whitespace(),
        Some("regex") => Pattern::regex(case.arg(1).bytes()?),
        _ => Pattern::literal(case.arg(1).bytes()?),
    };
    let flag = |name| case.kwarg(name).json.as_bool().unwrap_or(false);
    let limit = ["max_splits", "max_replacements"].into_iter().find_map(|name| case.kwarg(name).json.as_u64());
    Ok(pattern
        .ignore_case(flag("ignore_case"))
        .reverse(flag("reverse"))
        .limit(limit.map_or(usize::MAX, |limit| limit as usize)))
}
