//! The linear maps that every derivative is made of. Forward mode applies them, and reverse mode transposes them.

use gawky_kernels::{Fold, Unary};

use crate::plan::{Domain, Node, Segments};
use crate::types::Storage;

#[derive(Clone)]
pub(super) enum Linear {
    Negate,
    Scale(Node),
    /// Zeros where the mask is false.
    Keep(Node),
    /// From each list to its items.
    Spread(Segments),
    /// From items to their list.
    Sum(Segments),
    RunningSum(Segments),
    /// From a whole domain to one number.
    Total(Domain),
    Pick {
        from: Domain,
        within: Domain,
        local: Node,
    },
    Take {
        from: Domain,
        index: Node,
    },
    Scatter {
        index: Node,
        onto: Domain,
    },
    /// Places a part in a longer whole, from a scalar position.
    Embed {
        part: Domain,
        whole: Domain,
        start: Node,
    },
}

impl Linear {
    pub fn apply(&self, x: &Node) -> Node {
        match self {
            Linear::Negate => x.unary(Unary::Neg),
            Linear::Scale(factor) => scaled(x, factor),
            Linear::Keep(mask) => mask.select(x, &x.like(0)),
            Linear::Spread(lists) => x.spread(lists.inner()),
            Linear::Sum(lists) => lists.reduce(Fold::Sum, x),
            Linear::RunningSum(lists) => lists.scan(Fold::Sum, x),
            Linear::Total(_) => x.total(Fold::Sum),
            Linear::Pick { within, local, .. } => x.pick(within, local),
            Linear::Take { index, .. } => x.take(index),
            Linear::Scatter { index, onto } => index.scatter(Some(x), onto),
            Linear::Embed { whole, start, .. } => taken_or_zero(x, &whole.position().sub(&start.everywhere(whole))),
        }
    }

    pub fn transpose(&self, y: &Node) -> Node {
        match self {
            Linear::Negate | Linear::Scale(_) | Linear::Keep(_) => self.apply(y),
            Linear::Spread(lists) => lists.reduce(Fold::Sum, y),
            Linear::Sum(lists) => y.spread(lists.inner()),
            Linear::RunningSum(lists) => {
                let place = lists.local();
                let mirrored = lists.counts().spread(lists.inner()).sub(&place).sub(&place.like(1));
                lists.scan(Fold::Sum, &y.pick(lists.outer(), &mirrored)).pick(lists.outer(), &mirrored)
            }
            Linear::Total(items) => y.everywhere(items),
            // One pick for each list needs no scatter, so it fuses.
            Linear::Pick { from, within, local } if local.domain() == within => {
                let y = y.spread(from);
                Segments::new(within, from).local().equal(&local.spread(from)).select(&y, &y.like(0))
            }
            Linear::Pick { from, within, local } => from.position().pick(within, local).scatter(Some(y), from),
            Linear::Take { from, index } => index.scatter(Some(y), from),
            Linear::Scatter { index, .. } => taken_or_zero(y, &index.cast(Storage::I64)),
            Linear::Embed { part, start, .. } => y.take(&part.position().add(&start.everywhere(part))),
        }
    }
}

/// Zero stays zero even where the factor is infinite or NaN, as it may be for items that are masked or not chosen.
fn scaled(x: &Node, factor: &Node) -> Node {
    let product = x.mul(factor);
    if factor.known().is_some_and(|factor| factor.as_float().is_finite()) {
        return product;
    }
    product.is_nan().and(&x.equal(&x.like(0))).select(&x.like(0), &product)
}

fn taken_or_zero(x: &Node, index: &Node) -> Node {
    let inside = index.ge(&index.like(0)).and(&index.lt(&x.domain().length().everywhere(index.domain())));
    let taken = x.take(index);
    inside.select(&taken, &taken.like(0))
}
