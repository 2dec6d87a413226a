//! The oracle: runs a stage whole, one reference definition at a time.

use crate::primitives::{self, Expanded};
use crate::{
    Arguments, Backend, BackendKind, Buffer, Counters, DType, DeviceInfo, Domain, DomainId, Failure, HostBuffer,
    InputId, Kernel, Op, Output, Result, Scalar, Stage, Value, ValueId,
};

/// The interpreter stores every value whole, so it refuses domains longer than this.
const MAX_DOMAIN_LENGTH: usize = 1 << 26;

/// The back end that defines the right answer. It is slow.
pub struct Interpreter {
    info: DeviceInfo,
    counters: Counters,
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        let info = DeviceInfo {
            kind: BackendKind::Interpreter,
            index: 0,
            name: "reference interpreter".into(),
            driver: "plain loops".into(),
            software: false,
            float64: true,
            memory_budget: None,
            largest_binding: None,
        };
        Interpreter { info, counters: Counters::default() }
    }
}

impl Backend for Interpreter {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn counters(&self) -> &Counters {
        &self.counters
    }

    fn run(&self, stage: &Stage, arguments: &Arguments) -> Result<Vec<Buffer>> {
        stage.validate()?;
        arguments.validate(stage)?;
        self.counters.launches.add(1);
        let lists = stage.domains.iter().map(|_| None).collect();
        let mut run = Evaluation { stage, arguments, lists, values: Vec::new() };
        for value in &stage.values {
            run.open(value.domain)?;
            if let Op::Count(child) = value.op {
                run.open(child)?;
            }
            let elements = run.value(value)?;
            run.values.push(elements);
        }
        let buffer = |output| HostBuffer::from_scalars(stage.output_dtype(output), run.output(output)).into();
        Ok(stage.outputs.iter().map(buffer).collect())
    }

    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>> {
        let kernel = |id: ValueId| Kernel { summary: format!("{id} = {}", stage[id].op), source: String::new() };
        Ok(stage.value_ids().map(kernel).collect())
    }
}

/// A domain's positions. The rows are one list.
struct Positions {
    offsets: Vec<usize>,
    elements: Expanded,
}

struct Evaluation<'a> {
    stage: &'a Stage,
    arguments: &'a Arguments,
    lists: Vec<Option<Positions>>,
    values: Vec<Vec<Scalar>>,
}

impl Evaluation<'_> {
    fn open(&mut self, id: DomainId) -> Result<()> {
        if self.lists[id.index()].is_some() {
            return Ok(());
        }
        let domain = self.stage[id];
        domain.parent().map(|parent| self.open(parent)).transpose()?;
        let offsets = match domain {
            Domain::Rows => vec![0, self.arguments.rows as usize],
            Domain::Stored { parent, offsets } => {
                self.input(offsets, self.len(parent) + 1)?.iter().map(|offset| offset.as_int() as usize).collect()
            }
            Domain::Regular { parent, size } => {
                primitives::offsets(vec![self.arguments.params[size.index()].as_int() as i32; self.len(parent)])
            }
            Domain::Expand { counts: value, .. } | Domain::Filter { mask: value, .. } => {
                primitives::offsets(self.integers(value))
            }
            Domain::Choose { items, n, .. } => {
                primitives::offsets(self.integers(items).map(|items| primitives::binomial(items, n as i32)))
            }
        };
        if offsets[offsets.len() - 1] > MAX_DOMAIN_LENGTH {
            return Err(Failure::Limit(format!("the interpreter holds at most {MAX_DOMAIN_LENGTH} elements")));
        }
        let mut elements = primitives::expand(&offsets);
        if let Domain::Filter { mask, .. } = domain {
            elements.parent = primitives::compact(&self.booleans(mask));
        }
        self.lists[id.index()] = Some(Positions { offsets, elements });
        Ok(())
    }

    fn value(&self, value: &Value) -> Result<Vec<Scalar>> {
        let Value { domain, dtype, op } = *value;
        let each = |element: &dyn Fn(usize) -> Scalar| (0..self.len(domain)).map(element).collect();
        let at = |value: ValueId, position: usize| self.values[value.index()][position];
        let int = |value, position| at(value, position).as_int() as i32;
        let places = |places: Vec<i32>| places.into_iter().map(Scalar::from).collect();
        let Expanded { parent, local } = &self.lists(domain).elements;
        Ok(match op {
            Op::Input(input) => self.input(input, self.len(domain))?,
            Op::Param(param) => each(&|_| self.arguments.params[param.index()]),
            Op::Const(constant) => each(&|_| constant),
            Op::Position => each(&|i| (i as i64).into()),
            Op::Local => each(&|i| (local[i] as i32).into()),
            Op::Count(child) => {
                each(&|i| ((self.lists(child).offsets[i + 1] - self.lists(child).offsets[i]) as i32).into())
            }
            Op::Slot(slot) => {
                let Domain::Choose { items, n, .. } = self.stage[domain] else {
                    return Err(Failure::Invalid(format!("{domain} has no slots")));
                };
                each(&|i| primitives::unrank(int(items, parent[i]), local[i] as i32, n, slot).into())
            }
            Op::Unary(op, x) => each(&|i| op.apply(at(x, i))),
            Op::Binary(op, x, y) => each(&|i| op.apply(at(x, i), at(y, i))),
            Op::Cast(x) => each(&|i| at(x, i).cast(dtype)),
            Op::Select { condition, then, otherwise } => {
                each(&|i| at(if at(condition, i).as_bool() { then } else { otherwise }, i))
            }
            Op::Unrank { items, rank, n, slot } => {
                each(&|i| primitives::unrank(int(items, i), int(rank, i), n, slot).into())
            }
            Op::Bin { value, bins } => {
                each(&|i| self.arguments.bins[bins.index()].slot(at(value, i).as_float()).into())
            }
            Op::Spread(x) => each(&|i| at(x, self.ancestor(domain, i, self.stage[x].domain))),
            Op::Pick { from, within, local } => each(&|i| {
                let list = self.ancestor(domain, i, within);
                let [start, stop] =
                    [list, list + 1].map(|list| self.first_under(within, list, self.stage[from].domain));
                primitives::gather(dtype, &self.values[from.index()][start..stop], at(local, i).as_int())
            }),
            Op::Take { from, index } => {
                let from = self.input(from, self.arguments.inputs[from.index()].len())?;
                each(&|i| primitives::gather(dtype, &from, at(index, i).as_int()))
            }
            Op::Reduce { fold, value } => primitives::reduce(fold, dtype, self.elements(value), self.offsets(value)),
            Op::ArgReduce { extreme, value, mask } => {
                let mask = mask.map(|mask| self.booleans(mask));
                places(primitives::arg_reduce(extreme, self.elements(value), mask.as_deref(), self.offsets(value)))
            }
            Op::Scan { fold, value } => primitives::scan(fold, dtype, self.elements(value), self.offsets(value)),
            Op::ArgSort { first, key } => places(primitives::argsort(first, self.elements(key), self.offsets(key))),
        })
    }

    fn output(&self, output: &Output) -> Vec<Scalar> {
        let dtype = self.stage.output_dtype(output);
        match *output {
            Output::Values(value) => self.elements(value).to_vec(),
            Output::Offsets(counts) => {
                primitives::offsets(self.integers(counts)).into_iter().map(|offset| (offset as i64).into()).collect()
            }
            Output::Total { fold, value } => {
                primitives::reduce(fold, dtype, self.elements(value), &[0, self.elements(value).len()])
            }
            Output::Scatter { fold, index, weight, length } => {
                let ones = vec![Scalar::int(DType::I64, 1); self.elements(index).len()];
                let weights = weight.map_or(&ones[..], |weight| self.elements(weight));
                let length = self.arguments.params[length.index()].as_int() as usize;
                primitives::scatter(fold, dtype, self.elements(index), weights, length)
            }
        }
    }

    fn input(&self, input: InputId, len: usize) -> Result<Vec<Scalar>> {
        let buffer = self.arguments.inputs[input.index()].host()?;
        if buffer.len() < len {
            return Err(Failure::Invalid(format!("{input} has {} elements, and {len} are needed", buffer.len())));
        }
        Ok(buffer.scalars().take(len).collect())
    }

    fn lists(&self, domain: DomainId) -> &Positions {
        self.lists[domain.index()].as_ref().expect("a domain is opened before its values")
    }

    fn len(&self, domain: DomainId) -> usize {
        self.lists(domain).elements.parent.len()
    }

    fn offsets(&self, value: ValueId) -> &[usize] {
        &self.lists(self.stage[value].domain).offsets
    }

    fn elements(&self, value: ValueId) -> &[Scalar] {
        &self.values[value.index()]
    }

    fn integers(&self, value: ValueId) -> impl Iterator<Item = i32> {
        self.elements(value).iter().map(|element| element.as_int() as i32)
    }

    fn booleans(&self, value: ValueId) -> Vec<bool> {
        self.elements(value).iter().map(|element| element.as_bool()).collect()
    }

    fn ancestor(&self, domain: DomainId, position: usize, outer: DomainId) -> usize {
        let steps = self.stage.lineage(domain).take_while(|&domain| domain != outer);
        steps.fold(position, |position, domain| self.lists(domain).elements.parent[position])
    }

    fn first_under(&self, outer: DomainId, position: usize, inner: DomainId) -> usize {
        match self.stage[inner].parent() {
            Some(parent) if inner != outer => self.lists(inner).offsets[self.first_under(outer, position, parent)],
            _ => position,
        }
    }
}
