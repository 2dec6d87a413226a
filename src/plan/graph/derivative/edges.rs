//! How a change in an operand changes a node.

use gawky_kernels::{Extreme, Fold};

use super::linear::Linear;
use super::{Trace, checkpoint, real, slopes};
use crate::plan::graph::node::Op;
use crate::plan::{Domain, Node, Segments};
use crate::types::Storage;

/// An operand, and the maps that take its tangent to a term of the node's.
pub(super) type Edge = (Node, Vec<Linear>);

pub(super) fn of(node: &Node) -> Vec<Edge> {
    if let Some(origin) = checkpoint::origin(node) {
        let from = origin.domain().clone();
        return vec![(origin, vec![Linear::Take { from, index: node.domain().position() }])];
    }
    let (to, Some(x)) = (node.domain(), node.operands().first()) else { return vec![] };
    let from = x.domain().clone();
    let only = |step| vec![(x.clone(), vec![step])];
    let as_real = |node: &Node| node.cast(real(node));
    match (node.op(), node.operands()) {
        (Op::Cast, _) if x.storage().is_float() && !node.storage().is_float() => vec![],
        (Op::Variable { .. } | Op::Cast, _) => vec![(x.clone(), vec![])],
        (Op::Unary(op), _) => slopes::unary(*op, &as_real(x), &as_real(node)).map_or(vec![], only),
        (Op::Binary(op), [x, y]) => {
            let steps = [x, y].into_iter().zip(slopes::binary(*op, &as_real(x), &as_real(y), &as_real(node)));
            steps.filter_map(|(operand, steps)| Some((operand.clone(), steps?))).collect()
        }
        (Op::Select, [mask, then, otherwise]) => {
            vec![(then.clone(), vec![Linear::Keep(mask.clone())]), (otherwise.clone(), vec![Linear::Keep(mask.not())])]
        }
        (Op::Spread, _) => only(Linear::Spread(Segments::new(&from, to))),
        (Op::Pick { within }, [_, local]) => only(Linear::Pick { from, within: within.clone(), local: local.clone() }),
        (Op::Take, [_, index]) => only(Linear::Take { from, index: index.clone() }),
        (Op::Reduce(fold), _) => folded(*fold, x, node, Folding::Lists(Segments::new(to, &from))),
        (Op::Total(fold), _) => folded(*fold, x, node, Folding::Whole),
        (Op::Scan(fold), _) => {
            folded(*fold, x, node, Folding::Running(Segments::new(to.parent().expect("a scan is of lists"), to)))
        }
        (Op::Scatter(Fold::Sum), [index, weights]) => {
            vec![(weights.clone(), vec![Linear::Scatter { index: index.clone(), onto: to.clone() }])]
        }
        (Op::Concatenate, parts) => {
            let embed = |start: &mut Node, part: &Node| {
                let start = std::mem::replace(start, start.add(&part.domain().length()));
                Some((part.clone(), vec![Linear::Embed { part: part.domain().clone(), whole: to.clone(), start }]))
            };
            parts.iter().scan(Node::constant(&Domain::unit(), 0i64), embed).collect()
        }
        _ => vec![],
    }
}

enum Folding {
    Lists(Segments),
    Running(Segments),
    Whole,
}

impl Folding {
    fn of(&self, fold: Fold, items: &Node) -> Node {
        match self {
            Folding::Lists(lists) => lists.reduce(fold, items),
            Folding::Running(lists) => lists.scan(fold, items),
            Folding::Whole => items.total(fold),
        }
    }

    /// Only the first true item of each list.
    fn first(&self, mask: &Node) -> Node {
        let items = mask.domain();
        let candidates = |place: &Node, last: i64| mask.select(place, &place.like(last));
        match self {
            Folding::Lists(lists) | Folding::Running(lists) => {
                let first = lists.reduce(Fold::Min, &candidates(&lists.local(), i32::MAX.into()));
                lists.local().equal(&first.spread(items))
            }
            Folding::Whole => {
                let first = candidates(&items.position(), i64::MAX).total(Fold::Min);
                items.position().equal(&first.everywhere(items))
            }
        }
    }
}

fn folded(fold: Fold, operand: &Node, result: &Node, folding: Folding) -> Vec<Edge> {
    let (items, x, result) = (operand.domain(), &operand.cast(real(operand)), &result.cast(real(result)));
    let sum = match &folding {
        Folding::Lists(lists) => Linear::Sum(lists.clone()),
        Folding::Running(lists) => Linear::RunningSum(lists.clone()),
        Folding::Whole => Linear::Total(items.clone()),
    };
    let edges = match (fold, &folding) {
        (Fold::Sum, _) => vec![vec![sum]],
        // Dividing the product by an item fails for a zero, whose slope is the product of the rest.
        (Fold::Product, _) => {
            let is_zero = x.equal(&x.like(0));
            let nonzero = is_zero.select(&x.like(1), x);
            let (zeros, rest) = (folding.of(Fold::Sum, &is_zero.cast(Storage::I32)), folding.of(fold, &nonzero));
            let at_zero = zeros.equal(&zeros.like(1)).select(&rest, &rest.like(0));
            let inverse = is_zero.select(&x.like(0), &x.like(1).div(&nonzero));
            let mut edges = vec![
                vec![Linear::Scale(inverse), sum.clone(), Linear::Scale(result.clone())],
                vec![Linear::Keep(is_zero.clone()), sum.clone(), Linear::Scale(at_zero)],
            ];
            // With several zeros every slope is 0, but not its own derivatives. Those up to order n still are if n
            // other zeros are among its factors, so only the first n need their true slope.
            let (order, mut later) = (Trace::order(operand), is_zero);
            for _ in (0..order).filter(|_| order > 1) {
                let zero = folding.first(&later);
                let others = folding.of(fold, &zero.select(&x.like(1), x));
                later = later.and(&zero.not());
                let slope = zeros.gt(&zeros.like(1)).select(&others, &others.like(0));
                edges.push(vec![Linear::Keep(zero), sum.clone(), Linear::Scale(slope)]);
            }
            edges
        }
        // The first of equal extremes takes the whole derivative.
        (_, Folding::Lists(lists)) => {
            let extreme = if fold == Fold::Min { Extreme::Min } else { Extreme::Max };
            let winner = lists.arg_reduce(extreme, x, Some(&x.is_nan().not()));
            vec![vec![Linear::Keep(lists.local().equal(&winner.spread(items))), sum]]
        }
        (_, Folding::Whole) => {
            let position = items.position();
            let winner =
                x.equal(&result.everywhere(items)).select(&position, &position.like(i64::MAX)).total(Fold::Min);
            vec![vec![Linear::Keep(position.equal(&winner.everywhere(items))), sum]]
        }
        (_, Folding::Running(lists)) => {
            let local = lists.scan(Fold::Max, &x.equal(result).select(&lists.local(), &Node::constant(items, 0)));
            vec![vec![Linear::Pick { from: items.clone(), within: lists.outer().clone(), local }]]
        }
    };
    edges.into_iter().map(|steps| (operand.clone(), steps)).collect()
}
