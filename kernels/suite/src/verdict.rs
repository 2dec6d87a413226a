//! Runs one case on a back end and judges the outcome.

use std::mem::discriminant;

use fastrand::Rng;
use gawky_kernels::{
    Arguments, Backend, Buffer, DType, DeviceInfo, Failure, Fold, HostBuffer, Interpreter, Op, Output, Result, Stage,
};

use super::{Case, compare};

pub enum Verdict {
    Passed,
    Refused,
    Failed(String),
}

pub fn judge(backend: &dyn Backend, case: &Case, rng: &mut Rng) -> Verdict {
    let actual = place(backend, &case.arguments, rng).and_then(|arguments| execute(backend, &case.stage, &arguments));
    match (execute(&Interpreter::default(), &case.stage, &case.arguments), actual) {
        (Ok(expected), Ok(actual)) if !case.must_fail => {
            match compare::outputs(case, expected, &actual, !backend.info().kind.is_host()) {
                Ok(()) => Verdict::Passed,
                Err(difference) => Verdict::Failed(difference),
            }
        }
        (Err(expected), Err(actual)) if case.must_fail && discriminant(&expected) == discriminant(&actual) => {
            Verdict::Passed
        }
        (Ok(_), Err(Failure::Unsupported(_) | Failure::Limit(_))) if is_oversize(backend.info(), case) => {
            Verdict::Refused
        }
        (expected, actual) => {
            Verdict::Failed(format!("gave {:?}, and the interpreter {:?}", actual.map(drop), expected.map(drop)))
        }
    }
}

/// Puts none, some or all of the inputs on the device.
fn place(backend: &dyn Backend, arguments: &Arguments, rng: &mut Rng) -> Result<Arguments> {
    let share = rng.u8(..3);
    let mut arguments = arguments.clone();
    for input in arguments.inputs.iter_mut().filter(|_| rng.u8(..2) < share) {
        match backend.upload(input.host()?) {
            Err(Failure::OutOfMemory(_)) => {}
            uploaded => *input = uploaded?,
        }
    }
    Ok(arguments)
}

pub fn execute(backend: &dyn Backend, stage: &Stage, arguments: &Arguments) -> Result<Vec<HostBuffer>> {
    let outputs: Vec<Buffer> = match stage.outputs.is_empty() {
        true => vec![backend.concatenate(stage.inputs[0], &arguments.inputs)?],
        false => backend.run(stage, arguments)?,
    };
    backend.download(&outputs)
}

/// Whether one row, which cannot be cut, would exceed a binding if all its values and indexes were stored.
fn is_oversize(device: &DeviceInfo, case: &Case) -> bool {
    let Some(largest_binding) = device.largest_binding else { return false };
    let mut census = Stage { outputs: Vec::new(), ..case.stage.clone() };
    for domain in case.stage.domain_ids() {
        let mut value = census.add_value(domain, DType::I64, Op::Const(1i64.into()));
        for above in case.stage.lineage(domain).skip(1) {
            value = census.add_value(above, DType::I64, Op::Reduce { fold: Fold::Sum, value });
        }
        census.outputs.push(Output::Total { fold: Fold::Max, value });
    }
    let widest = execute(&Interpreter::default(), &census, &case.arguments).unwrap_or_default();
    let columns = |domain| 2 + case.stage.values.iter().filter(|value| value.domain == domain).count() as i128;
    let elements: i128 =
        case.stage.domain_ids().zip(widest).map(|(domain, row)| columns(domain) * row.get(0).as_int()).sum();
    8 * elements > largest_binding.into()
}
