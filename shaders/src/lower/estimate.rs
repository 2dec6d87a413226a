//! Bounds on a stage's integers, and so on the lengths of the lists that they define.
//!
//! Bounds are guarantees: they keep a thread's loops short and buffers in range. Means are guesses that err high.

use gawky_kernels::{
    Binary, DType, Domain, DomainId, Fold, HostBuffer, Op, Scalar, Stage, Unary, Value, ValueId, primitives,
};

use super::Facts;
use crate::limits::MAX_POSITIONS;

/// Longer buffers are not measured: their integers are seldom small enough to bound a list.
const MAX_MEASURED_LENGTH: usize = 1 << 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
    mean: f64,
}

impl Interval {
    pub fn measure(buffer: &HostBuffer) -> Option<Interval> {
        if !buffer.dtype().is_integer() || buffer.len() > MAX_MEASURED_LENGTH {
            return None;
        }
        let all = buffer.scalars().map(Interval::exactly).reduce(Interval::union)?;
        Some(Interval { mean: buffer.scalars().map(Scalar::as_float).sum::<f64>() / buffer.len() as f64, ..all })
    }

    fn between(low: i128, high: i128) -> Interval {
        Interval { low, high, mean: high as f64 }
    }

    fn exactly(value: Scalar) -> Interval {
        Interval::between(value.as_int(), value.as_int())
    }

    fn union(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high), mean: self.mean.max(other.mean) }
    }

    fn or_zero(self) -> Interval {
        self.union(Interval::between(0, 0))
    }

    fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// A factor in a product counts for more than its mean, since long lists tend to occur together.
    fn heavy(self) -> f64 {
        (self.mean.max(0.0) * self.high.max(0) as f64).sqrt()
    }

    fn times(self, other: Interval) -> Interval {
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| a.saturating_mul(b)));
        let corners = corners.as_flattened().iter().map(|&corner| Interval::between(corner, corner));
        let mean = (self.mean * other.heavy()).min(self.heavy() * other.mean);
        Interval { mean, ..corners.reduce(Interval::union).unwrap_or(self) }
    }

    fn binary(self, op: Binary, other: Interval) -> Option<Interval> {
        let (a, b) = (self, other);
        Some(match op {
            Binary::Add => Interval { low: a.low + b.low, high: a.high + b.high, mean: a.mean + b.mean },
            Binary::Sub => Interval { low: a.low - b.high, high: a.high - b.low, mean: a.mean - b.low as f64 },
            Binary::Mul => a.times(b),
            Binary::Minimum => Interval { low: a.low.min(b.low), high: a.high.min(b.high), mean: a.mean.min(b.mean) },
            Binary::Maximum => Interval { low: a.low.max(b.low), ..a.union(b) },
            Binary::FloorDiv if b.low >= 0 => a.or_zero(),
            Binary::FloorDiv => Interval::between(-a.magnitude(), a.magnitude()),
            Binary::Mod => b.or_zero(),
            Binary::Binomial if b.low == b.high => a.choose(b.low),
            _ => return None,
        })
    }

    fn choose(self, n: i128) -> Interval {
        let most = primitives::binomial(self.high as i32, n as i32);
        let mean = (2..=n.min(32)).fold(self.mean, |ways, taken| ways * self.heavy() / taken as f64);
        let (low, high) = if most < 0 { (-1, MAX_POSITIONS.into()) } else { (0, most.into()) };
        Interval { low, high, mean }
    }
}

pub(crate) struct Estimates {
    /// For each value. Only those of integers and booleans mean anything.
    values: Vec<Interval>,
    /// For each domain, the lengths of its lists and a guess at its own.
    domains: Vec<Option<(Interval, f64)>>,
}

impl Estimates {
    pub fn new(stage: &Stage, facts: &Facts) -> Estimates {
        let mut estimates = Estimates { values: Vec::new(), domains: vec![None; stage.domains.len()] };
        for value in &stage.values {
            estimates.open(stage, facts, value.domain);
            if let Op::Count(child) = value.op {
                estimates.open(stage, facts, child);
            }
            let (least, greatest) = value.dtype.range();
            let known = if value.dtype.is_float() { None } else { estimates.interval(stage, facts, value) };
            // An interval that leaves its dtype has wrapped.
            let interval = known.filter(|known| least <= known.low && known.high <= greatest);
            let interval = interval.unwrap_or(Interval::between(least, greatest));
            estimates.values.push(Interval { mean: interval.mean.min(interval.high as f64), ..interval });
        }
        stage.domain_ids().for_each(|domain| estimates.open(stage, facts, domain));
        estimates
    }

    pub fn value(&self, value: ValueId) -> Interval {
        self.values[value.index()]
    }

    /// No list of the domain is longer.
    pub fn longest(&self, domain: DomainId) -> u64 {
        self.lengths(domain).high as u64
    }

    /// A guess at the mean length of the domain's lists.
    pub fn mean(&self, domain: DomainId) -> f64 {
        self.lengths(domain).mean
    }

    /// A guess at the length of the whole domain.
    pub fn positions(&self, domain: DomainId) -> f64 {
        self.domains[domain.index()].map_or(0.0, |(_, positions)| positions)
    }

    fn lengths(&self, domain: DomainId) -> Interval {
        self.domains[domain.index()].map_or(Interval::between(0, MAX_POSITIONS.into()), |(lengths, _)| lengths)
    }

    fn open(&mut self, stage: &Stage, facts: &Facts, domain: DomainId) {
        let closed: Vec<_> = stage.lineage(domain).take_while(|id| self.domains[id.index()].is_none()).collect();
        for id in closed.into_iter().rev() {
            let parents = stage[id].parent().map_or(1.0, |parent| self.positions(parent).max(1.0));
            let mut lengths = match stage[id] {
                Domain::Rows => Interval::between(0, facts.rows.into()),
                Domain::Stored { .. } => facts.lists[id.index()].map_or(Interval::between(0, 0), |lists| Interval {
                    low: 0,
                    high: lists.longest.into(),
                    mean: lists.elements as f64 / parents,
                }),
                Domain::Regular { size, .. } => Interval::exactly(facts.params[size.index()]).or_zero(),
                Domain::Expand { counts, .. } => Interval { low: 0, ..self.value(counts).or_zero() },
                Domain::Choose { items, n, .. } => Interval { low: 0, ..self.value(items).or_zero().choose(n.into()) },
                Domain::Filter { .. } => Interval::between(0, 1),
            };
            if stage[id].operand().is_some() && lengths.high >= MAX_POSITIONS.into() {
                // Nothing is known of these lists, but they probably lead to an input.
                let longest_input = facts.inputs.iter().map(|input| input.len).max().unwrap_or(0);
                lengths.mean = lengths.mean.min((longest_input as f64 / parents).max(4.0));
            }
            self.domains[id.index()] = Some((lengths, parents * lengths.mean));
        }
    }

    fn interval(&self, stage: &Stage, facts: &Facts, value: &Value) -> Option<Interval> {
        let of = |value: ValueId| (!stage[value].dtype.is_float()).then(|| self.value(value));
        let places = |value: ValueId| self.lengths(stage[value].domain);
        let folded = |fold, value| match fold {
            Fold::Sum => {
                let (lengths, items) = (places(value), of(value)?.or_zero());
                Some(Interval { mean: lengths.mean * items.mean, ..lengths.times(items) })
            }
            Fold::Min | Fold::Max => Some(of(value)?.union(Interval::exactly(fold.identity(stage[value].dtype)))),
            Fold::Product => None,
        };
        match value.op {
            Op::Input(input) => facts.inputs[input.index()].interval,
            // A gather that misses gives 0.
            Op::Take { from, .. } => facts.inputs[from.index()].interval.map(Interval::or_zero),
            Op::Pick { from, .. } => of(from).map(Interval::or_zero),
            Op::Param(param) => Some(Interval::exactly(facts.params[param.index()])),
            Op::Const(constant) => Some(Interval::exactly(constant)),
            _ if value.dtype == DType::Bool => None,
            Op::Local => Some(self.lengths(value.domain)),
            Op::Count(child) => Some(self.lengths(child)),
            Op::Slot(_) => of(stage[value.domain].operand()?).map(Interval::or_zero),
            Op::Unary(Unary::Neg, x) => Interval::between(0, 0).binary(Binary::Sub, of(x)?),
            Op::Unary(Unary::Abs, x) => Some(Interval::between(0, of(x)?.magnitude())),
            Op::Binary(op, x, y) => of(x)?.binary(op, of(y)?),
            Op::Cast(x) | Op::Spread(x) => of(x),
            Op::Select { then, otherwise, .. } => Some(of(then)?.union(of(otherwise)?)),
            Op::Reduce { fold, value } | Op::Scan { fold, value } => folded(fold, value),
            Op::ArgReduce { value, .. } | Op::ArgSort { key: value, .. } => Some(Interval { low: -1, ..places(value) }),
            Op::Position | Op::Unary(..) | Op::Unrank { .. } | Op::Bin { .. } => None,
        }
    }
}
