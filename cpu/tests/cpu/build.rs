//! Builds stages with their arguments.

use gawky_cpu::{Cpu, CpuOptions, InstructionSet};
use gawky_kernels::{
    Arguments, Backend, Binary, DType, Domain, DomainId, Fold, HostBuffer, Interpreter, Op, Output, ParamId, Result,
    Scalar, Stage, ValueId,
};

pub const ROWS: DomainId = DomainId::ROWS;

#[derive(Default)]
pub struct Job {
    pub stage: Stage,
    pub arguments: Arguments,
}

pub fn cpu(threads: usize, morsel: Option<usize>, widest: InstructionSet) -> Cpu {
    Cpu::new(CpuOptions { threads: Some(threads), morsel, instruction_set: Some(widest), ..CpuOptions::default() })
        .unwrap()
}

impl Job {
    pub fn of_rows(rows: usize) -> Job {
        Job { stage: Stage::default(), arguments: Arguments { rows: rows as u64, ..Arguments::default() } }
    }

    pub fn of_offsets(offsets: Vec<i64>) -> (Job, DomainId) {
        let mut job = Job::of_rows(offsets.len() - 1);
        job.arguments.inputs.push(HostBuffer::from(offsets).into());
        let offsets = job.stage.add_input(DType::I64);
        let lists = job.stage.add_domain(Domain::Stored { parent: ROWS, offsets });
        (job, lists)
    }

    pub fn of_counts(counts: &[usize]) -> (Job, DomainId) {
        let offsets = gawky_kernels::primitives::offsets(counts.iter().map(|&count| count as i32));
        Job::of_offsets(offsets.into_iter().map(|offset| offset as i64).collect())
    }

    pub fn input(&mut self, domain: DomainId, elements: impl Into<HostBuffer>) -> ValueId {
        let buffer: HostBuffer = elements.into();
        let (dtype, input) = (buffer.dtype(), self.stage.add_input(buffer.dtype()));
        self.arguments.inputs.push(buffer.into());
        self.stage.add_value(domain, dtype, Op::Input(input))
    }

    pub fn constant(&mut self, domain: DomainId, value: impl Into<Scalar>) -> ValueId {
        let value = value.into();
        self.stage.add_value(domain, value.dtype(), Op::Const(value))
    }

    pub fn param(&mut self, value: impl Into<Scalar>) -> ParamId {
        let value = value.into();
        self.arguments.params.push(value);
        self.stage.add_param(value.dtype())
    }

    pub fn integer(&mut self, domain: DomainId, op: Op) -> ValueId {
        self.stage.add_value(domain, DType::I32, op)
    }

    /// A value with the domain and dtype of another.
    pub fn like(&mut self, other: ValueId, op: Op) -> ValueId {
        self.stage.add_value(self.stage[other].domain, self.stage[other].dtype, op)
    }

    pub fn binary(&mut self, op: Binary, x: ValueId, y: ValueId) -> ValueId {
        self.stage.add_value(self.stage[x].domain, op.result(self.stage[x].dtype), Op::Binary(op, x, y))
    }

    pub fn reduce(&mut self, fold: Fold, value: ValueId) -> ValueId {
        let parent = self.stage[self.stage[value].domain].parent().unwrap();
        self.stage.add_value(parent, self.stage[value].dtype, Op::Reduce { fold, value })
    }

    pub fn choose(&mut self, lists: DomainId, n: u32) -> (DomainId, Vec<ValueId>) {
        let items = self.integer(ROWS, Op::Count(lists));
        let tuples = self.stage.add_domain(Domain::Choose { parent: ROWS, items, n });
        (tuples, (0..n).map(|slot| self.integer(tuples, Op::Slot(slot))).collect())
    }

    pub fn pick(&mut self, from: ValueId, local: ValueId) -> ValueId {
        self.stage.add_value(self.stage[local].domain, self.stage[from].dtype, Op::Pick { from, within: ROWS, local })
    }

    pub fn sum_of_members(&mut self, from: ValueId, slots: &[ValueId]) -> ValueId {
        let members: Vec<ValueId> = slots.iter().map(|&slot| self.pick(from, slot)).collect();
        members.into_iter().reduce(|sum, member| self.binary(Binary::Add, sum, member)).unwrap()
    }

    pub fn store(&mut self, value: ValueId) {
        self.stage.outputs.push(Output::Values(value));
    }

    pub fn run(&self, backend: &dyn Backend) -> Result<Vec<HostBuffer>> {
        backend.download(&backend.run(&self.stage, &self.arguments)?)
    }

    /// With each instruction set, and with morsels that are whole and that are cut everywhere.
    #[track_caller]
    pub fn assert_matches_interpreter(&self) {
        let expected = self.run(&Interpreter::default()).unwrap();
        for &widest in InstructionSet::ALL {
            for morsel in [None, Some(150)] {
                let outputs = self.run(&cpu(2, morsel, widest)).unwrap();
                for (number, (output, expected)) in outputs.iter().zip(&expected).enumerate() {
                    let differ = |(a, b): (Scalar, Scalar)| a != b && !(a.is_nan() && b.is_nan());
                    let wrong = output.scalars().zip(expected.scalars()).position(differ);
                    let context = format!("output {number}, {widest:?}, morsel {morsel:?}\n{}", self.stage);
                    assert_eq!((output.len(), wrong), (expected.len(), None), "{context}");
                }
            }
        }
    }
}
