//! The steps that random programs are made of. Most fail on most types, and those are simply not chosen.

use fastrand::Rng;
use gawky::{
    Array, Axis, Cartesian, Combinations, DType, Padding, Reduce, Sort, cartesian, concatenate, if_else, s, zip,
};

type Operation = fn(&Array, &Array, i64) -> Array;

macro_rules! operations {
    (|$a:ident, $b:ident, $k:ident| $($body:expr;)*) => {
        &[$((stringify!($body), |$a, $b, $k| {
            let _ = ($b, $k);
            $body
        })),*]
    };
}

fn winner(k: i64) -> Reduce {
    Reduce::axis(k).keepdims(true)
}

/// An exact operation that the rewrites take for a costly one.
fn costly(a: &Array) -> Array {
    a.values_astype(DType::Int32).floor_divide(2)
}

const OPERATIONS: &[(&str, Operation)] = operations! { |a, b, k|
    a + b;
    a.minimum(b) - k;
    costly(a);
    if_else(a.gt(k), a, b);
    a.mask(b.gt(k));
    a.slice(a.gt(k));
    a.slice(b.lt(2));
    a.slice(a.num(1).ge(k));
    a.slice(s![.., k]);
    a.slice(s![.., k..]);
    a.slice(s![.., ..;-1]);
    a.slice(s![..., ..k]);
    a.slice(s![k..;2]);
    a.slice(s![[1, 0, 1]]);
    a.slice(1..5);
    a.slice(costly(a).lt(k));
    a.slice(costly(a).sum(-1).ne(k));
    a.slice(b.argmin(winner(-1)));
    costly(a).slice(a.argmax(winner(k)));
    a.slice(b.argsort(-1));
    a.field("x");
    a.field("y");
    a.field("0");
    a.field("1");
    costly(&a.field("0")) + costly(&a.field("1"));
    zip([("x", a), ("y", b)]);
    a.with_field("y", b);
    a.num(k);
    a.local_index(k);
    a.flatten(k);
    a.flatten(Axis::All);
    a.firsts(k);
    a.singletons(k);
    a.pad_none(Padding::to(2).axis(k));
    a.drop_none(Axis::All);
    a.fill_none(7, -1);
    a.sum(k);
    a.sum(Axis::All);
    a.max(k);
    a.argmin(k);
    a.gt(1).all(k);
    a.sort(Sort::axis(k).ascending(false));
    a.combinations(Combinations::of(2).axis(k));
    a.combinations(3);
    a.combinations(Combinations::of(2).replacement(true));
    cartesian([a, b], k);
    cartesian([a, b], Cartesian::axis(1).nested(true));
    concatenate([a, b], k);
};

#[derive(Clone, Copy)]
pub struct Step {
    operation: usize,
    operands: [usize; 2],
    k: i64,
}

impl Step {
    /// It works on the latest of so many values, and on any other.
    pub fn random(rng: &mut Rng, values: usize) -> Step {
        let mut operands = [values - 1, rng.usize(values.saturating_sub(3)..values)];
        operands.rotate_left(usize::from(rng.u32(..4) == 0));
        Step { operation: rng.usize(..OPERATIONS.len()), operands, k: [-1, 0, 1, 1, 2][rng.usize(..5)] }
    }

    pub fn apply(&self, values: &[Array]) -> Array {
        OPERATIONS[self.operation].1(&values[self.operands[0]], &values[self.operands[1]], self.k)
    }
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Step { operation, operands: [a, b], k } = self;
        write!(f, "{} with a = v{a}, b = v{b}, k = {k}", OPERATIONS[*operation].0)
    }
}
