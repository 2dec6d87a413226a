use std::collections::HashSet;
use std::mem::discriminant;

use gawky_kernel_suite::{self as suite, Selection, Subject};
use gawky_kernels::spec::{self, Primitive};
use gawky_kernels::*;

#[test]
fn the_definitions_give_the_written_examples() {
    for spec in spec::all() {
        assert!(!spec.examples.is_empty(), "{} has no example", spec.name);
    }
    let report = suite::run(&Interpreter::default(), Subject::Examples, &Selection::default());
    assert!(report.failures.is_empty(), "{report}");
}

#[test]
fn the_interpreter_refuses_the_invalid_cases_and_no_others() {
    for subject in Subject::all() {
        let report = suite::run(&Interpreter::default(), subject, &Selection { largest: 500, ..Selection::default() });
        assert!(report.failures.is_empty() && report.passed > 0, "{subject:?}: {report}");
    }
}

#[test]
fn the_suite_has_every_specialisation_of_every_scalar_operation() {
    let ops = |stage: Stage| {
        let typed =
            |value: &Value| Some((value.op.map_operands(|_| ValueId(0)), stage[value.op.operands().next()?].dtype));
        stage.values.iter().filter_map(typed).collect::<Vec<_>>()
    };
    let tested: HashSet<(Op, DType)> = Subject::Primitive(Primitive::Map).stages().flat_map(ops).collect();
    let unary = Unary::ALL.iter().map(|&op| (Op::Unary(op, ValueId(0)), op.dtypes()));
    let binary = Binary::ALL.iter().map(|&op| (Op::Binary(op, ValueId(0), ValueId(0)), op.dtypes()));
    for (op, dtypes) in unary.chain(binary) {
        assert!(dtypes.iter().all(|&dtype| tested.contains(&(op, dtype))), "{op}");
    }
}

#[test]
fn random_stages_have_every_kind_of_domain_and_output() {
    let stages: Vec<Stage> = Subject::Random.stages().collect();
    let domains: HashSet<_> = stages.iter().flat_map(|stage| &stage.domains).map(discriminant).collect();
    let outputs: HashSet<_> = stages.iter().flat_map(|stage| &stage.outputs).map(discriminant).collect();
    assert_eq!((domains.len(), outputs.len()), (6, 4));
}

/// The interpreter, with a fault in each element that it gives.
struct Faulty(Interpreter, fn(Scalar) -> Scalar);

impl Backend for Faulty {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn counters(&self) -> &Counters {
        self.0.counters()
    }

    fn run(&self, stage: &Stage, arguments: &Arguments) -> Result<Vec<Buffer>> {
        let spoil =
            |output: &Buffer| Ok(HostBuffer::from_scalars(output.dtype(), output.host()?.scalars().map(self.1)).into());
        self.0.run(stage, arguments)?.iter().map(spoil).collect()
    }

    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>> {
        self.0.kernels(stage)
    }
}

fn passes(primitive: Primitive, only: &str, fault: fn(Scalar) -> Scalar) -> bool {
    let selection = Selection { largest: 5000, only: only.into(), ..Selection::default() };
    let report = suite::run(&Faulty(Interpreter::default(), fault), Subject::Primitive(primitive), &selection);
    assert!(report.passed + report.failures.len() > 0, "no case is named {only}");
    report.failures.is_empty()
}

fn nudge<const ULPS: u64>(x: Scalar) -> Scalar {
    if (1e-30..1e30).contains(&x.as_float()) { Scalar::from_bits(x.dtype(), x.bits() + ULPS) } else { x }
}

#[test]
fn a_function_may_miss_by_its_tolerance_and_no_more() {
    assert!(passes(Primitive::Map, "sin of float32", nudge::<4>));
    assert!(!passes(Primitive::Map, "sin of float32", nudge::<5>));
}

#[test]
fn a_sum_may_be_rounded_differently_but_not_be_wrong() {
    assert!(passes(Primitive::Reduce, "total sum of float32;", nudge::<1>));
    assert!(!passes(Primitive::Reduce, "total sum of float32;", nudge::<2000>));
}

#[test]
fn only_some_operations_may_lose_the_sign_of_a_zero() {
    let unsigned = |x: Scalar| if x.as_float() == 0.0 { Scalar::zero(x.dtype()) } else { x };
    assert!(passes(Primitive::Scan, "running max of float32", unsigned));
    assert!(!passes(Primitive::Map, "rint of float32", unsigned));
}

#[test]
fn only_a_gather_out_of_range_may_give_anything() {
    assert!(!passes(Primitive::Expand, "pick of int32", |x| Scalar::from_bits(x.dtype(), x.bits() | 64)));
    assert!(passes(Primitive::Expand, "pick of int32*only empty", |_| 5i32.into()));
}
