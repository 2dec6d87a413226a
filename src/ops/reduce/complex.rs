//! Reducers of complex numbers, which are ordered by their real parts and then by their imaginary parts.

use super::groups::fold_of;
use super::{Groups, Numbers};
use crate::error::Result;
use crate::layout::Context;
use crate::ops::ufunc::Complex;
use crate::plan::{Binary, Extreme, Fold, Node, Segments};

fn imaginary(numbers: &Numbers) -> &Node {
    numbers.imaginary().expect("the numbers are complex")
}

/// Like [`Groups::arg`].
pub(super) fn arg(cx: &Context, groups: &Groups, numbers: &Numbers, end: Extreme) -> Result<Node> {
    let place = groups.arg(cx, end, &numbers.values, &numbers.present)?;
    let is_best = numbers.values.equal(&groups.spread(&at(groups, numbers, &numbers.values, &place)));
    let among_ties = groups.arg(cx, end, imaginary(numbers), &numbers.present.and(&is_best))?;
    Ok(among_ties.lt(&place.like(0)).select(&place, &among_ties))
}

/// The parts of each group's least or greatest number. Over a whole array, the first NaN wins.
pub(super) fn extreme(cx: &Context, groups: &Groups, numbers: &Numbers, end: Extreme) -> Result<Vec<Node>> {
    let mut place = arg(cx, groups, numbers, end)?;
    if let Groups::Whole(_) = groups {
        let nan = groups.first(cx, &numbers.is_undefined())?;
        place = nan.lt(&nan.like(0)).select(&place, &nan);
    }
    let [real, imaginary] = [&numbers.values, imaginary(numbers)].map(|part| at(groups, numbers, part, &place));
    let identity = Node::constant(real.domain(), fold_of(end).identity(real.storage()));
    Ok(vec![place.lt(&place.like(0)).select(&identity, &real), imaginary])
}

/// A part of the number at each group's place, or 0 if there is none.
fn at(groups: &Groups, numbers: &Numbers, part: &Node, place: &Node) -> Node {
    groups.sum(part, &numbers.present.and(&groups.places().equal(&groups.spread(place))))
}

/// The parts of `a`, unless `b` is nearer the end.
pub(super) fn nearer(end: Extreme, a: [&Node; 2], b: [&Node; 2]) -> Vec<Node> {
    let beats = |part: usize| if end == Extreme::Min { b[part].lt(a[part]) } else { b[part].gt(a[part]) };
    let b_wins = beats(0).or(&b[0].equal(a[0]).and(&beats(1)));
    vec![b_wins.select(b[0], a[0]), b_wins.select(b[1], a[1])]
}

/// Multiplies neighbours, round after round, so that the product is as exact as its factors allow.
///
/// It reads the longest group's length: rounds enough for any length would take a GPU many seconds to compile.
pub(super) fn product(cx: &Context, groups: &Groups, numbers: &Numbers) -> Result<[Node; 2]> {
    let (lists, route) = groups.as_lists(cx)?;
    let items = Complex { re: numbers.values.clone(), im: imaginary(numbers).clone() };
    let mut factors = or_one(&numbers.present, &items).map(|part| route.apply(part));
    let (results, mut counts) = (lists.outer(), lists.counts());
    let longest = cx.read_integer(&counts.total(Fold::Max))?.max(1);
    for _ in 0..(longest as u64).next_power_of_two().ilog2() {
        let halves = counts.sub(&counts.binary(Binary::Shr, &counts.like(1)));
        let pairs = Segments::with_counts(&halves);
        let left = pairs.local().add(&pairs.local());
        let right = left.add(&left.like(1));
        let [a, b] = [&left, &right].map(|place| factors.map(|part| part.pick(results, place)));
        factors = Complex::select(&right.lt(&counts.spread(pairs.inner())), &a.mul(&b), &a);
        counts = halves;
    }
    let Complex { re, im } =
        or_one(&counts.gt(&counts.like(0)), &factors.map(|part| part.pick(results, &counts.like(0))));
    Ok([re, im])
}

fn or_one(present: &Node, z: &Complex) -> Complex {
    Complex::select(present, z, &Complex { re: z.re.like(1), im: z.im.like(0) })
}
