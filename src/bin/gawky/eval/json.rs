//! JSON in and out.

use gawky::{Array, JsonOptions};

use super::case::{Argument, Case, Refusal};
use super::{Answer, Reply};

pub fn answer(case: &Case) -> Reply {
    Ok(Some(match case.op {
        "from_json" => Array::from_json_with(case.arg(0).str()?, &options(case)?)?.into(),
        "to_json" => Answer::Plain(case.array()?.to_json_with(&options(case)?)?.into()),
        _ => return Ok(None),
    }))
}

fn options(case: &Case) -> Result<JsonOptions, Refusal> {
    let mut options = JsonOptions::new().line_delimited(case.kwarg("line_delimited").json == true);
    type Spell = fn(JsonOptions, &str) -> JsonOptions;
    let spellings: [(_, Spell); 3] = [
        ("nan_string", JsonOptions::nan_string),
        ("posinf_string", JsonOptions::posinf_string),
        ("neginf_string", JsonOptions::neginf_string),
    ];
    for (name, spell) in spellings {
        options = case.kwarg(name).optional(Argument::str)?.into_iter().fold(options, spell);
    }
    if let Some([real, imaginary]) = case.kwarg("complex_record_fields").optional(Argument::strings)?.as_deref() {
        options = options.complex_record_fields(real, imaginary);
    }
    if let Some(schema) = case.kwarg("schema").get("json") {
        options = options.schema(&schema.json.to_string());
    }
    Ok(options)
}
