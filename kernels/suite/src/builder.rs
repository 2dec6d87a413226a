//! Builds a stage and its arguments together.

use gawky_kernels::DType::{self, Bool, I32, I64, U32};
use gawky_kernels::spec::{Operands, Role, Spec, Tolerance};
use gawky_kernels::{
    Binary, Domain, DomainId, Fold, HostBuffer, InputId, Op, Output, ParamId, RegularBins, Scalar, Stage, ValueId,
    primitives,
};

use super::Case;

/// A computed domain takes its data from a table this long, which fits the smallest binding under test.
const PERIOD: usize = 1021;

/// A way to give lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListKind {
    Stored(DType),
    Regular,
    Expand,
    Choose(u32),
    Filter,
}

impl ListKind {
    pub const STORED: &[ListKind] = &[ListKind::Stored(I64), ListKind::Stored(I32), ListKind::Stored(U32)];
    pub const OTHERS: &[ListKind] =
        &[ListKind::Expand, ListKind::Filter, ListKind::Choose(2), ListKind::Regular, ListKind::Choose(3)];
}

/// Where a parameter's values come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Column,
    Param,
    Const(i128),
}

pub struct Builder {
    pub case: Case,
    /// The length of each list of the domains made by `nest`.
    counts: Vec<(DomainId, Vec<usize>)>,
}

impl Builder {
    pub fn new(rows: usize) -> Builder {
        let mut case = Case::default();
        case.arguments.rows = rows as u64;
        Builder { case, counts: vec![(DomainId::ROWS, vec![rows])] }
    }

    pub fn stage(&self) -> &Stage {
        &self.case.stage
    }

    pub fn value(&mut self, domain: DomainId, dtype: DType, op: Op) -> ValueId {
        self.case.stage.add_value(domain, dtype, op)
    }

    pub fn domain(&mut self, domain: Domain) -> DomainId {
        self.case.stage.add_domain(domain)
    }

    pub fn output(&mut self, output: Output, tolerance: Tolerance) {
        self.case.stage.outputs.push(output);
        self.case.tolerances.push(tolerance);
    }

    pub fn store(&mut self, value: ValueId) {
        self.output(Output::Values(value), Tolerance::EitherZero);
    }

    /// The buffer starts one element into its allocation, as a sliced array's does.
    pub fn input(&mut self, dtype: DType, elements: impl IntoIterator<Item = Scalar>) -> InputId {
        let buffer = HostBuffer::from_scalars(dtype, [Scalar::highest(dtype)].into_iter().chain(elements));
        self.case.arguments.inputs.push(buffer.slice(1..buffer.len()).into());
        self.case.stage.add_input(dtype)
    }

    pub fn param(&mut self, value: Scalar) -> ParamId {
        self.case.arguments.params.push(value);
        self.case.stage.add_param(value.dtype())
    }

    pub fn constant(&mut self, domain: DomainId, value: Scalar) -> ValueId {
        self.value(domain, value.dtype(), Op::Const(value))
    }

    pub fn binary(&mut self, op: Binary, x: ValueId, y: ValueId) -> ValueId {
        self.value(self.stage()[x].domain, op.result(self.stage()[x].dtype), Op::Binary(op, x, y))
    }

    pub fn binary_with(&mut self, op: Binary, x: ValueId, y: i128) -> ValueId {
        let y = self.constant(self.stage()[x].domain, Scalar::int(self.stage()[x].dtype, y));
        self.binary(op, x, y)
    }

    /// The value as seen from its own domain or a descendant.
    pub fn spread(&mut self, value: ValueId, to: DomainId) -> ValueId {
        if self.stage()[value].domain == to {
            value
        } else {
            self.value(to, self.stage()[value].dtype, Op::Spread(value))
        }
    }

    /// Folds everything under each position of an ancestor.
    pub fn reduce(&mut self, fold: Fold, mut value: ValueId, to: DomainId) -> ValueId {
        let above: Vec<DomainId> = self.stage().lineage(self.stage()[value].domain).skip(1).collect();
        for domain in above.into_iter().take_while(|&domain| domain >= to) {
            value = self.value(domain, self.stage()[value].dtype, Op::Reduce { fold, value });
        }
        value
    }

    /// How many positions of `inner` are under each position of `outer`.
    pub fn count(&mut self, inner: DomainId, outer: DomainId) -> ValueId {
        let one = self.constant(inner, 1i32.into());
        self.reduce(Fold::Sum, one, outer)
    }

    fn counts(&self, domain: DomainId) -> &[usize] {
        &self.counts.iter().find(|(id, _)| *id == domain).expect("the domain was made by `nest`").1
    }

    fn len(&self, domain: DomainId) -> usize {
        self.counts(domain).iter().sum()
    }

    /// How many elements `column` and `nest` take for a domain. On a computed one they repeat.
    pub fn period(&self, domain: DomainId) -> usize {
        if self.stage().is_addressable(domain) { self.len(domain) } else { self.len(domain).min(PERIOD) }
    }

    pub fn column(&mut self, domain: DomainId, dtype: DType, elements: Vec<Scalar>) -> ValueId {
        let Some(parent) = self.stage()[domain].parent().filter(|_| !self.stage().is_addressable(domain)) else {
            // An input may be longer than its domain, and the rest must not be read.
            let input = self.input(dtype, elements.into_iter().chain([Scalar::lowest(dtype), Scalar::highest(dtype)]));
            return self.value(domain, dtype, Op::Input(input));
        };
        let offsets = primitives::offsets(self.counts(domain).iter().map(|&count| count as i32));
        let starts = offsets[..self.period(parent)].iter().map(|&start| Scalar::from(start as i32)).collect();
        let starts = self.column(parent, I32, starts);
        let (start, local) = (self.spread(starts, domain), self.value(domain, I32, Op::Local));
        let position = self.binary(Binary::Add, start, local);
        let index = self.binary_with(Binary::Fmod, position, PERIOD as i128);
        // Where the parent's data repeat, a position can pass the domain's length.
        let from = self.input(dtype, elements.into_iter().cycle().take(PERIOD));
        self.value(domain, dtype, Op::Take { from, index })
    }

    /// Adds lists with counts as near to those wanted as their kind allows.
    ///
    /// Unless the parent is addressable, its own parent must be.
    pub fn nest(&mut self, parent: DomainId, lists: ListKind, wanted: &[usize]) -> DomainId {
        let each = |count: &dyn Fn(usize, i32) -> i32| -> Vec<i32> {
            wanted.iter().enumerate().map(|(list, &wanted)| count(list, wanted as i32)).collect()
        };
        let mut column = |dtype, numbers: &[i32]| {
            self.column(parent, dtype, numbers.iter().map(|&number| Scalar::int(dtype, number.into())).collect())
        };
        let (domain, counts) = match lists {
            ListKind::Stored(dtype) => {
                let counts = each(&|_, wanted| wanted);
                let offsets = primitives::offsets(counts.iter().copied());
                let offsets = self.input(dtype, offsets.into_iter().map(|offset| Scalar::int(dtype, offset as i128)));
                (Domain::Stored { parent, offsets }, counts)
            }
            ListKind::Regular => {
                let size = wanted.iter().sum::<usize>().div_ceil(wanted.len().max(1)) as i32;
                (Domain::Regular { parent, size: self.param(size.into()) }, each(&|_, _| size))
            }
            ListKind::Expand => {
                let counts = each(&|list, wanted| if wanted == 0 { [0, -1, i32::MIN][list % 3] } else { wanted });
                (Domain::Expand { parent, counts: column(I32, &counts) }, counts)
            }
            ListKind::Choose(n) => {
                let ways = |items| primitives::binomial(items, n as i32);
                let items = each(&|list, wanted| match (0..).find(|&items| ways(items) >= wanted) {
                    Some(items) if wanted > 0 => items,
                    _ => [0, n as i32 - 1, -1][list % 3],
                });
                (Domain::Choose { parent, items: column(I32, &items), n }, items.iter().copied().map(ways).collect())
            }
            ListKind::Filter => {
                let mask = each(&|_, wanted| wanted.min(1));
                (Domain::Filter { parent, mask: column(Bool, &mask) }, mask)
            }
        };
        let counts = counts.iter().map(|&count| count.max(0) as usize).cycle().take(self.len(parent)).collect();
        let id = self.domain(domain);
        self.counts.push((id, counts));
        id
    }

    /// Adds operations that share their parameters. `draw` gives each parameter in turn, given how many elements it
    /// should have; for lists it gives their counts.
    pub fn record(&mut self, batch: &Batch, domain: DomainId, mut draw: impl FnMut(Role, usize) -> Vec<Scalar>) {
        let mut on = Operands { dtype: batch.dtype, domain, values: vec![], table: InputId(0), length: ParamId(0) };
        for (place, &(_, role)) in batch.specs[0].parameters.iter().enumerate() {
            let dtype = role.dtype(batch.dtype);
            let source = batch.sources.get(place).copied().unwrap_or(Source::Column);
            let elements = draw(role, if source == Source::Column { self.period(on.domain) } else { 1 });
            match (role, source) {
                (Role::Lists | Role::Offsets, _) => {
                    let counts: Vec<usize> = elements.iter().map(|count| count.as_int() as usize).collect();
                    on.domain = self.nest(on.domain, batch.lists.expect("lists have a kind"), &counts);
                }
                (Role::Table, _) => on.table = self.input(dtype, elements),
                (Role::Length, _) => on.length = self.param(elements[0]),
                (Role::Bins, _) => self.case.arguments.bins.push(regular_bins(&elements)),
                (_, Source::Column) => on.values.push(self.column(on.domain, dtype, elements)),
                (_, Source::Param) => {
                    let param = self.param(elements[0]);
                    on.values.push(self.value(on.domain, dtype, Op::Param(param)));
                }
                (_, Source::Const(number)) => on.values.push(self.constant(on.domain, Scalar::int(dtype, number))),
            }
        }
        for spec in &batch.specs {
            for output in (spec.record)(&mut self.case.stage, &on) {
                self.output(output, spec.tolerance);
            }
        }
    }
}

/// Operations with the same roles, in one specialisation.
#[derive(Clone)]
pub struct Batch {
    pub specs: Vec<std::rc::Rc<Spec>>,
    pub dtype: DType,
    pub lists: Option<ListKind>,
    /// For the first parameters. The rest are columns.
    pub sources: &'static [Source],
}

/// From count, low and high.
fn regular_bins(written: &[Scalar]) -> RegularBins {
    let [count, low, high] = [0, 1, 2].map(|place| written[place].as_float());
    RegularBins { count: count as u32, low, scale: count / (high - low) }
}
