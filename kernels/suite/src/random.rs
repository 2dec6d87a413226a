//! Seeded random stages, which try fusions that nobody thought to write down.
//!
//! Floats are kept to small whole numbers and indexes in range, so every output has one right answer.

use fastrand::Rng;
use gawky_kernels::DType::{self, *};
use gawky_kernels::spec::{Role, Tolerance};
use gawky_kernels::{Binary, Domain, DomainId, Extreme, Fold, Op, Output, Scalar, Unary, ValueId};

use super::builder::{Builder, ListKind};
use super::samples::{Flavour, Sampler};
use super::{Case, Family};

const STAGES: u64 = 60;
const ROWS: &[usize] = &[41, 0, 1, 700];
const MAX_DEPTH: usize = 3;

pub fn families() -> Vec<Family> {
    let family = |seed: u64| Family {
        name: format!("random stage {seed}"),
        samples: ROWS.iter().map(|rows| (format!("{rows} rows"), rows * 10)).collect(),
        make: Box::new(move |sample, data| {
            let dtypes = if seed.is_multiple_of(2) { DType::COMPUTE } else { &[Bool, I32, U32, F32] };
            let (builder, rng) = (Builder::new(ROWS[sample]), Rng::with_seed(seed));
            Generator { builder, rng, data, dtypes, pool: Vec::new() }.case()
        }),
    };
    (0..STAGES).map(family).collect()
}

struct Generator<'a> {
    builder: Builder,
    /// Decides the stage, which is the same whatever the data.
    rng: Rng,
    data: &'a mut Rng,
    dtypes: &'static [DType],
    /// The values that later ones may use. Every domain has one.
    pool: Vec<ValueId>,
}

impl Generator<'_> {
    fn case(mut self) -> Case {
        self.add_column(DomainId::ROWS);
        for _ in 0..self.rng.usize(1..=3) {
            self.add_given_lists();
        }
        for _ in 0..self.rng.usize(4..20) {
            match self.rng.u32(..5) {
                0 => self.add_computed_lists(),
                _ => self.add_value(),
            }
        }
        for &value in self.pool.clone().iter().rev().take(self.rng.usize(1..=4)) {
            self.add_output(value);
        }
        self.builder.case
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn dtype(&mut self, allowed: &[DType]) -> DType {
        let allowed: Vec<DType> = allowed.iter().copied().filter(|dtype| self.dtypes.contains(dtype)).collect();
        self.choose(&allowed)
    }

    fn domain_of(&self, value: ValueId) -> DomainId {
        self.builder.stage()[value].domain
    }

    fn lineage(&self, domain: DomainId) -> Vec<DomainId> {
        self.builder.stage().lineage(domain).collect()
    }

    /// Favours the latest, so that chains grow long.
    fn recent(&mut self, values: &[ValueId]) -> ValueId {
        values[self.rng.usize(..values.len()).max(self.rng.usize(..values.len()))]
    }

    fn any_value(&mut self) -> ValueId {
        self.recent(&self.pool.clone())
    }

    fn cast(&mut self, value: ValueId, to: DType) -> ValueId {
        let (domain, from) = (self.domain_of(value), self.builder.stage()[value].dtype);
        if from == to {
            return value;
        }
        let small = match from {
            Bool => value,
            _ if to == Bool || to.is_float() => {
                self.builder.binary_with(Binary::Fmod, value, if to == Bool { 3 } else { 8 })
            }
            _ => value,
        };
        self.builder.value(domain, to, Op::Cast(small))
    }

    /// Some value of this domain or an ancestor, as `dtype` on this domain.
    fn operand(&mut self, domain: DomainId, dtype: DType) -> ValueId {
        let sees = |&value: &ValueId| self.builder.stage().contains(self.domain_of(value), domain);
        let visible: Vec<ValueId> = self.pool.iter().copied().filter(sees).collect();
        let value = self.recent(&visible);
        let value = self.cast(value, dtype);
        self.builder.spread(value, domain)
    }

    /// An int32 in `0..bound`.
    fn below(&mut self, domain: DomainId, bound: i128) -> ValueId {
        let value = self.operand(domain, I32);
        self.builder.binary_with(Binary::Mod, value, bound)
    }

    fn keep(&mut self, value: ValueId) {
        let is_float = self.builder.stage()[value].dtype.is_float();
        let value = if is_float { self.builder.binary_with(Binary::Fmod, value, 8) } else { value };
        self.pool.push(value);
    }

    fn draw(&mut self, dtype: DType, len: usize) -> Vec<Scalar> {
        let flavour = if dtype.is_float() { Flavour::Ties } else { Flavour::Plain };
        Sampler::new(self.data, flavour, &[]).draw(Role::Values, dtype, len)
    }

    fn add_column(&mut self, domain: DomainId) {
        let dtype = self.dtype(DType::NUMBERS);
        let elements = self.draw(dtype, self.builder.period(domain));
        let value = self.builder.column(domain, dtype, elements);
        self.pool.push(value);
    }

    fn add_given_lists(&mut self) {
        let shallow: Vec<DomainId> =
            self.builder.stage().domain_ids().filter(|&id| self.lineage(id).len() < MAX_DEPTH).collect();
        let parent = self.choose(&shallow);
        let lists = if self.rng.u32(..4) == 0 { ListKind::Regular } else { self.choose(ListKind::STORED) };
        let count = |list| if list == 50 { 300 } else { self.data.usize(..5) };
        let counts: Vec<usize> = (0..self.builder.period(parent)).map(count).collect();
        let domain = self.builder.nest(parent, lists, &counts);
        if lists != ListKind::Regular {
            self.pool.push(self.builder.value(parent, I32, Op::Count(domain)));
        }
        self.add_column(domain);
    }

    fn add_computed_lists(&mut self) {
        let source = self.any_value();
        let lineage = self.lineage(self.domain_of(source));
        let parent = lineage[lineage.len().saturating_sub(MAX_DEPTH)];
        let (domain, op) = match self.rng.u32(..4) {
            0 => (Domain::Expand { parent, counts: self.below(parent, 5) }, Op::Local),
            1 => {
                let n = self.rng.u32(1..=3);
                (Domain::Choose { parent, items: self.below(parent, 6), n }, Op::Slot(self.rng.u32(..n)))
            }
            _ => (Domain::Filter { parent, mask: self.operand(parent, Bool) }, Op::Local),
        };
        let id = self.builder.domain(domain);
        let (place, inherited) = (self.builder.value(id, I32, op), self.operand(id, I32));
        self.pool.push(self.builder.binary(Binary::Add, place, inherited));
    }

    fn add_value(&mut self) {
        let source = self.any_value();
        let domain = self.domain_of(source);
        let value = match (self.rng.u32(..10), self.builder.stage()[domain].parent()) {
            (0..=3, Some(parent)) => self.over_lists(source, parent),
            (4..=5, Some(_)) => self.pick(source),
            _ => self.map(source),
        };
        self.keep(value);
    }

    fn map(&mut self, source: ValueId) -> ValueId {
        use Binary::*;
        let domain = self.domain_of(source);
        match self.rng.u32(..8) {
            0 => {
                let op = self.choose(&[Unary::Neg, Unary::Abs, Unary::Not]);
                let dtype = self.dtype(op.dtypes());
                let x = self.cast(source, dtype);
                self.builder.value(domain, dtype, Op::Unary(op, x))
            }
            1 => {
                let (condition, dtype) = (self.cast(source, Bool), self.dtype(DType::NUMBERS));
                let param = self.draw(dtype, 1)[0];
                let param = self.builder.param(param);
                let (then, otherwise) =
                    (self.operand(domain, dtype), self.builder.value(domain, dtype, Op::Param(param)));
                self.builder.value(domain, dtype, Op::Select { condition, then, otherwise })
            }
            2 => {
                let dtype = self.choose(&[I8, U8, I16, U16, F16, I32]);
                let table = self.draw(dtype, 11);
                let (from, index) = (self.builder.input(dtype, table), self.below(domain, 11));
                let taken = self.builder.value(domain, dtype, Op::Take { from, index });
                if dtype == I32 { taken } else { self.builder.value(domain, dtype.carrier(), Op::Cast(taken)) }
            }
            3 if self.dtypes.contains(&I64) && self.builder.stage().is_addressable(domain) => {
                self.builder.value(domain, I64, Op::Position)
            }
            _ => {
                let op = self.choose(&[Add, Add, Sub, Mul, Minimum, Maximum, Xor, Or, Ne, Lt]);
                let dtype = self.dtype(op.dtypes());
                let (x, y) = (self.cast(source, dtype), self.operand(domain, dtype));
                self.builder.binary(op, x, y)
            }
        }
    }

    /// A fold that is exact, and its items. An empty list's identity is not a small whole float.
    fn fold(&mut self, source: ValueId) -> (Fold, ValueId) {
        let fold = self.choose(&[Fold::Sum, Fold::Sum, Fold::Product, Fold::Min, Fold::Max]);
        let dtype = self.dtype(match fold {
            Fold::Sum => DType::NUMBERS,
            Fold::Product => DType::INTEGERS,
            Fold::Min | Fold::Max => DType::BITS,
        });
        (fold, self.cast(source, dtype))
    }

    fn over_lists(&mut self, source: ValueId, parent: DomainId) -> ValueId {
        let (domain, extreme) = (self.domain_of(source), self.choose(Extreme::ALL));
        let (fold, value) = self.fold(source);
        let dtype = self.builder.stage()[value].dtype;
        match self.rng.u32(..6) {
            0 => self.builder.value(domain, dtype, Op::Scan { fold, value }),
            1 => self.builder.value(domain, I32, Op::ArgSort { first: extreme, key: source }),
            2 => {
                let mask = self.rng.bool().then(|| self.operand(domain, Bool));
                self.builder.value(parent, I32, Op::ArgReduce { extreme, value: source, mask })
            }
            _ => self.builder.reduce(fold, value, parent),
        }
    }

    fn pick(&mut self, from: ValueId) -> ValueId {
        let (source, dtype) = (self.domain_of(from), self.builder.stage()[from].dtype);
        let within = self.choose(&self.lineage(source)[1..]);
        let stage = self.builder.stage();
        let targets: Vec<DomainId> = stage.domain_ids().filter(|&domain| stage.contains(within, domain)).collect();
        let domain = self.choose(&targets);
        let count = self.builder.count(source, within);
        let (count, wanted) = (self.builder.spread(count, domain), self.operand(domain, I32));
        let local = self.builder.binary(Binary::Mod, wanted, count);
        let then = self.builder.value(domain, dtype, Op::Pick { from, within, local });
        let condition = self.builder.binary_with(Binary::Ne, count, 0);
        let otherwise = self.builder.constant(domain, Scalar::int(dtype, 1));
        self.builder.value(domain, dtype, Op::Select { condition, then, otherwise })
    }

    fn add_output(&mut self, value: ValueId) {
        let output = match self.rng.u32(..8) {
            0 => Output::Offsets(self.cast(value, I32)),
            1 => {
                let (fold, value) = self.fold(value);
                Output::Total { fold, value }
            }
            2 => {
                let (domain, fold) = (self.domain_of(value), self.choose(&[Fold::Sum, Fold::Sum, Fold::Max]));
                let dtype = self.dtype(fold.scattered_dtypes());
                let weight = (fold == Fold::Max || self.rng.bool()).then(|| self.operand(domain, dtype));
                let index = self.cast(value, I32);
                Output::Scatter { fold, index, weight, length: self.builder.param(50i64.into()) }
            }
            _ => Output::Values(value),
        };
        self.builder.output(output, Tolerance::EitherZero);
    }
}
