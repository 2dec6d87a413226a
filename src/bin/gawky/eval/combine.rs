//! Broadcasting, zipping and merging.

use gawky::{
    Broadcast, Concatenate, Condition, Operand, Zip, broadcast, broadcast_fields, concatenate, if_else, zip,
    zip_no_broadcast,
};

use super::case::Argument;
use super::{Answer, Case, Refusal, Reply};

pub fn answer(case: &Case) -> Reply {
    let result = match case.op {
        "broadcast_arrays" => return Ok(Some(Answer::Tuple(broadcast(broadcast_options(case)?)))),
        "broadcast_fields" => return Ok(Some(Answer::Tuple(broadcast_fields(operands(case.args()?)?)))),
        "where" if case.args()?.len() == 1 => return Ok(Some(Answer::Tuple(case.array()?.nonzero()?))),
        "merge_option_of_records" => case.array()?.merge_option_of_records(case.axis()?),
        "merge_union_of_records" => case.array()?.merge_union_of_records(case.axis()?),
        "zip" => zip(zip_options(case)?),
        "zip_no_broadcast" => zip_no_broadcast(zip_options(case)?),
        "concatenate" => {
            let options = Concatenate::axis(case.kwarg("axis").int()?).mergebool(case.flag("mergebool")?);
            concatenate(operands(case.arg(0).list()?)?, options)
        }
        "where" => {
            let condition = Condition::new(case.array()?).mergebool(case.flag("mergebool")?);
            if_else(condition, case.arg(1).operand()?, case.arg(2).operand()?)
        }
        "mask" if case.flag("valid_when")? => case.array()?.mask(case.arg(1).array()?),
        "mask" => case.array()?.mask(!case.arg(1).array()?),
        "fill_none" => case.array()?.fill_none(case.arg(1).operand()?, case.axis()?),
        "with_field" => {
            let path = case.kwarg("where").optional(|path| path.strings().or_else(|_| Ok(vec![path.str()?])))?;
            case.array()?.with_field(path.unwrap_or_default(), case.arg(1).operand()?)
        }
        _ => return Ok(None),
    };
    Ok(Some(result.into()))
}

fn operands(arguments: Vec<Argument>) -> Result<Vec<Operand>, Refusal> {
    arguments.into_iter().map(Argument::operand).collect()
}

fn depth_limit(case: &Case) -> Result<usize, Refusal> {
    Ok(case.kwarg("depth_limit").optional(Argument::int)?.map_or(usize::MAX, |limit| limit.max(0) as usize))
}

fn broadcast_options(case: &Case) -> Result<Broadcast, Refusal> {
    let options = Broadcast::new(operands(case.args()?)?).depth_limit(depth_limit(case)?);
    Ok(options.left_broadcast(case.flag("left_broadcast")?).right_broadcast(case.flag("right_broadcast")?))
}

fn zip_options(case: &Case) -> Result<Zip, Refusal> {
    let fields = match case.arg(0).dict()? {
        Some(entries) => {
            let (names, values): (Vec<_>, _) = entries.into_iter().unzip();
            Zip::new(names.into_iter().zip(operands(values)?))
        }
        None => Zip::new(operands(case.arg(0).list()?)?),
    };
    let flag = |name| case.kwarg(name).json == true;
    let options = (fields.depth_limit(depth_limit(case)?).right_broadcast(flag("right_broadcast")))
        .optiontype_outside_record(flag("optiontype_outside_record"));
    Ok(case.kwarg("with_name").optional(Argument::str)?.into_iter().fold(options, Zip::with_name))
}
