//! `gawky eval`: answers recorded Awkward Array calls through the public API, one JSON line each.

mod answer;
mod case;
mod combinatorics;
mod combine;
mod compare;
mod json;
mod reduce;
mod slice;
mod strings;
mod structure;
mod types;
mod ufunc;

use std::io::{BufRead, Write, stdin, stdout};

use gawky::Device;
use serde_json::{Value, json};

use self::answer::Answer;
use self::case::{Case, Refusal};
use crate::Outcome;

/// `Ok(None)` means that the operation belongs to another family.
type Reply = Result<Option<Answer>, Refusal>;

const FAMILIES: &[fn(&Case) -> Reply] = &[
    combinatorics::answer,
    combine::answer,
    compare::answer,
    json::answer,
    reduce::answer,
    slice::answer,
    strings::answer,
    structure::answer,
    types::answer,
    ufunc::answer,
];

#[derive(clap::Args)]
pub struct Arguments {
    /// auto, cpu, wgpu[:N] or cuda[:N]
    #[arg(long, default_value = "auto", value_name = "D")]
    device: String,
    /// Answer "unsupported" if any work fell back to the CPU
    #[arg(long)]
    strict: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let device = Device::open(&*arguments.device)?;
    for (number, line) in (1..).zip(stdin().lock().lines()) {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let json: Value =
            serde_json::from_str(&line).map_err(|cause| format!("line {number} is not a case: {cause}"))?;
        let before = device.counters();
        let reply = reply(&Case::new(&json, &device));
        let fell_back = device.counters().since(&before).fallbacks > 0;
        let line = match reply {
            _ if fell_back && arguments.strict => json!({"id": json["id"], "unsupported": "it fell back to the CPU"}),
            Ok(result) => json!({"id": json["id"], "result": result}),
            Err(Refusal::Error(error)) => json!({"id": json["id"], "error": error}),
            Err(Refusal::Unsupported(why)) => json!({"id": json["id"], "unsupported": why}),
        };
        let mut out = stdout().lock();
        writeln!(out, "{line}")?;
        out.flush()?;
    }
    Ok(())
}

fn reply(case: &Case) -> Result<Value, Refusal> {
    let answer = FAMILIES.iter().find_map(|family| family(case).transpose());
    Ok(answer.unwrap_or_else(|| Err(Refusal::Unsupported(format!("there is no operation {:?}", case.op))))?.json()?)
}
