//! Compares a back end's outputs with the right ones, under the specification's tolerances.

use gawky_kernels::spec::Tolerance;
use gawky_kernels::{DType, Fold, HostBuffer, Interpreter, Op, Output, Scalar, Stage, Unary, ValueId, primitives};

use super::samples::is_subnormal;
use super::verdict::execute;
use super::{Case, examples};

/// Describes the first difference in each output. `flushes` lets subnormals count as zero.
pub fn outputs(case: &Case, mut expected: Vec<HostBuffer>, actual: &[HostBuffer], flushes: bool) -> Result<(), String> {
    if let Some(written) = case.written {
        let parse = |(like, text): (&HostBuffer, _)| {
            HostBuffer::from_scalars(like.dtype(), examples::parse(like.dtype(), text))
        };
        expected = expected.iter().zip(written.split('|')).map(parse).collect();
    }
    let outline =
        |buffers: &[HostBuffer]| buffers.iter().map(|buffer| (buffer.len(), buffer.dtype())).collect::<Vec<_>>();
    if outline(&expected) != outline(actual) {
        return Err(format!("the outputs are {:?}, not {:?}", outline(actual), outline(&expected)));
    }
    let unequal = (0..actual.len()).filter(|&place| actual[place] != expected[place]);
    let difference = |place: usize| match case.stage.outputs.get(place) {
        Some(&output) => Judge { case, output, tolerance: case.tolerances[place], flushes }
            .first_difference(&expected[place], &actual[place]),
        None => Some(format!("joined as {:?}, not {:?}", actual[place], expected[place])),
    };
    let differences: Vec<String> = unequal.filter_map(difference).collect();
    if differences.is_empty() { Ok(()) } else { Err(differences.join("\n")) }
}

/// The number of floats from one to the other; `None` if only one is NaN, or the right one alone is infinite.
pub fn ulps_between(expected: Scalar, actual: Scalar) -> Option<u64> {
    if expected.is_nan() || actual.is_nan() || expected.as_float().is_infinite() {
        return (expected == actual || expected.is_nan() && actual.is_nan()).then_some(0);
    }
    let sign = 1 << (8 * expected.dtype().size() - 1);
    let rank = |x: Scalar| if x.bits() & sign == 0 { i128::from(x.bits()) } else { -i128::from(x.bits() ^ sign) };
    Some(rank(expected).abs_diff(rank(actual)) as u64)
}

fn flushed(value: Scalar) -> Scalar {
    if is_subnormal(value) { Scalar::float(value.dtype(), 0f64.copysign(value.as_float())) } else { value }
}

struct Judge<'a> {
    case: &'a Case,
    output: Output,
    tolerance: Tolerance,
    flushes: bool,
}

impl Judge<'_> {
    fn op(&self) -> Option<Op> {
        if let Output::Values(value) = self.output { Some(self.case.stage[value].op) } else { None }
    }

    fn first_difference(&self, expected: &HostBuffer, actual: &HostBuffer) -> Option<String> {
        let evidence = self.evidence(expected.dtype());
        let facts = |place| evidence.iter().map(|buffer| buffer.get(place)).collect::<Vec<_>>();
        let mut wrong = (0..actual.len()).filter(|&place| {
            let (expected, actual) = (expected.get(place), actual.get(place));
            expected != actual && !self.accepts(expected, actual, &facts(place))
        });
        let place = wrong.next()?;
        Some(format!(
            "  {}: element {place} of {} is {} (bits {:#x}), not {}, given {:?}; {} more are wrong",
            self.op().map_or(self.output.to_string(), |op| op.to_string()),
            actual.len(),
            actual.get(place),
            actual.get(place).bits(),
            expected.get(place),
            facts(place),
            wrong.count()
        ))
    }

    /// What the tolerance depends on, for each element: a map's operands, whether a pick is in range, or a fold's
    /// number of items and their total magnitude.
    fn evidence(&self, dtype: DType) -> Vec<HostBuffer> {
        let mut stage = self.case.stage.clone();
        stage.outputs = match (self.tolerance, self.op()) {
            (Tolerance::Sum | Tolerance::UnorderedSum | Tolerance::Product, op) if dtype.is_float() => {
                let items =
                    op.map_or(self.output.operands().last(), |op| op.operands().last()).expect("a fold has items");
                let domain = stage[items].domain;
                let one = stage.add_value(domain, dtype, Op::Const(Scalar::int(dtype, 1)));
                let magnitude = stage.add_value(domain, dtype, Op::Unary(Unary::Abs, items));
                vec![self.sum_of(one, &mut stage), self.sum_of(magnitude, &mut stage)]
            }
            (_, Some(Op::Pick { from, within, local })) => {
                let from = stage.add_value(stage[from].domain, DType::Bool, Op::Const(true.into()));
                vec![Output::Values(stage.add_value(
                    stage[local].domain,
                    DType::Bool,
                    Op::Pick { from, within, local },
                ))]
            }
            (_, Some(op)) if op.is_map() => op.operands().map(Output::Values).collect(),
            _ => return Vec::new(),
        };
        execute(&Interpreter::default(), &stage, &self.case.arguments).expect("the interpreter has run this stage")
    }

    /// The output's fold, made a sum of other items.
    fn sum_of(&self, value: ValueId, stage: &mut Stage) -> Output {
        let fold = Fold::Sum;
        match self.output {
            Output::Scatter { index, length, .. } => Output::Scatter { fold, index, weight: Some(value), length },
            Output::Values(folded) => {
                let is_scan = stage[folded].domain == stage[value].domain;
                let op = if is_scan { Op::Scan { fold, value } } else { Op::Reduce { fold, value } };
                Output::Values(stage.add_value(stage[folded].domain, stage[folded].dtype, op))
            }
            _ => Output::Total { fold, value },
        }
    }

    fn accepts(&self, expected: Scalar, actual: Scalar, facts: &[Scalar]) -> bool {
        if self.tolerance == Tolerance::InRange && !self.is_in_range(facts) {
            return actual.dtype() != DType::Bool || actual.bits() <= 1;
        }
        self.is_close(expected, actual, facts) || self.flushes && self.is_flushed(actual, facts)
    }

    fn is_in_range(&self, facts: &[Scalar]) -> bool {
        match self.op() {
            Some(Op::Take { from, .. }) => {
                (0..self.case.arguments.inputs[from.index()].len() as i128).contains(&facts[0].as_int())
            }
            Some(Op::Unrank { n, .. }) => {
                (0..primitives::binomial(facts[0].as_int() as i32, n as i32)).contains(&(facts[1].as_int() as i32))
            }
            _ => facts[0].as_bool(),
        }
    }

    fn is_close(&self, expected: Scalar, actual: Scalar, facts: &[Scalar]) -> bool {
        if !expected.dtype().is_float() {
            return expected == actual;
        }
        let Some(distance) = ulps_between(expected, actual) else { return false };
        let epsilon = if expected.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        let is_within = |epsilons: f64, of: f64| {
            distance == 0 || (expected.as_float() - actual.as_float()).abs() <= epsilons * epsilon * of.abs()
        };
        match self.tolerance {
            Tolerance::Ulps(_) | Tolerance::InRange if distance == 0 => expected == actual || expected.is_nan(),
            Tolerance::Ulps(ulps) => distance <= ulps.into(),
            Tolerance::InRange | Tolerance::EitherZero => distance == 0,
            Tolerance::Sum => is_within(facts[0].as_float().min(Tolerance::SUM_EPSILONS.into()), facts[1].as_float()),
            Tolerance::UnorderedSum => is_within(facts[0].as_float(), facts[1].as_float()),
            Tolerance::Product => is_within(facts[0].as_float(), expected.as_float()),
        }
    }

    /// Whether a scalar operation may give this on a device that takes subnormals as zero, at any step within it.
    fn is_flushed(&self, actual: Scalar, operands: &[Scalar]) -> bool {
        let readings = |place: usize| [operands[place], flushed(operands[place])];
        let results: Vec<Scalar> = match self.op() {
            Some(Op::Unary(op, _)) => readings(0).map(|x| op.apply(x)).to_vec(),
            Some(Op::Binary(op, ..)) => readings(0).iter().flat_map(|&x| readings(1).map(|y| op.apply(x, y))).collect(),
            Some(Op::Cast(_)) => readings(0).map(|x| x.cast(actual.dtype())).to_vec(),
            _ => Vec::new(),
        };
        let least_normal = if actual.dtype() == DType::F64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        let is_tiny = |x: Scalar| x.as_float() != 0.0 && x.as_float().abs() <= least_normal;
        let is_near = |result: Scalar| (result.as_float() - actual.as_float()).abs() <= 2.0 * least_normal;
        let underflows = |result: Scalar| is_tiny(result) || operands.iter().copied().any(is_subnormal);
        results
            .into_iter()
            .any(|result| underflows(result) && is_near(result) || self.is_close(result, actual, operands))
    }
}
